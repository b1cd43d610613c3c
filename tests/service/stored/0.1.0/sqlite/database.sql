BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE answers (
	request VARCHAR(100) NOT NULL, 
	refused BOOLEAN NOT NULL, 
	reply TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_answers PRIMARY KEY (request)
);
INSERT INTO "answers" VALUES('912051ed-6e3e-4564-b3ca-5df97de0fb7d',0,'',1.79819527615534043313e+09);
INSERT INTO "answers" VALUES('faf03683-f2b4-45b3-a802-b9476d7ccc8d',0,'',1.79819531366439723961e+09);
INSERT INTO "answers" VALUES('f187a3bb-eb97-4b13-8e2c-da3ce83e9741',0,'',1.79819532951561141011e+09);
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('091b7766-0416-46e5-856d-fee0b37bd04d','1',1798195268000,1798195268000,'gantry');
CREATE TABLE blobs (
	run VARCHAR(64) NOT NULL, 
	name VARCHAR(200) NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_blobs PRIMARY KEY (run, name), 
	CONSTRAINT fk_blobs_run FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/1',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/2',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/3',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/4',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/5',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/6',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/7',X'');
INSERT INTO "blobs" VALUES('7a91db98f3d9','log/8',X'');
INSERT INTO "blobs" VALUES('5613dc17edf0','log/1',X'');
INSERT INTO "blobs" VALUES('5613dc17edf0','log/2',X'');
INSERT INTO "blobs" VALUES('5613dc17edf0','log/3',X'');
INSERT INTO "blobs" VALUES('5613dc17edf0','log/4',X'67616E7472793A20546865206167656E742077617320746F6C6420746F2073746F702E0A');
INSERT INTO "blobs" VALUES('5613dc17edf0','salvage/765060082e40.bundle',X'7B0A20202276657273696F6E223A20312C0A2020226964223A2022373635303630303832653430222C0A202022736E617073686F74223A202234386631326330386162356163303432663630663662366632323565326438353562326236653333222C0A20202262617365223A202263623933623532303363633233396430336562613066623630643437646134323365613135353666222C0A202022737461676564223A206E756C6C2C0A202022636F6D6D697473223A205B5D2C0A20202273617665645F6174223A2022323032362D31322D32355431303A34323A30322E3131313239322B30303A3030222C0A202022726561736F6E223A202268616E6465645F6F766572222C0A2020226769745F646972223A20222F7661722F6C69622F67616E7472792F72756E732F3536313364633137656466302F676974222C0A202022776F726B5F74726565223A20222F7661722F6C69622F67616E7472792F72756E732F3536313364633137656466302F74726565222C0A2020226272616E6368223A20226F6E65222C0A20202272756E223A2022353631336463313765646630222C0A2020226368756E6B223A202274776F222C0A202022696E74656E74223A202274776F222C0A20202272656275696C74223A206E756C6C2C0A202022656E7472696573223A205B0A202020207B0A2020202020202270617468223A202274776F2E747874222C0A202020202020226368616E6765223A20226164646564222C0A20202020202022616C736F5F737461676564223A2066616C73652C0A20202020202022756E666974223A206E756C6C2C0A202020202020226D6F7665645F746F223A206E756C6C2C0A202020202020226469736D6973736564223A206E756C6C0A202020207D0A20205D0A7D0A0023207632206769742062756E646C650A2D63623933623532303363633233396430336562613066623630643437646134323365613135353666206F6E650A3438663132633038616235616330343266363066366236663232356532643835356232623665333320726566732F67616E7472792F73616C766167652F3736353036303038326534300A0A5041434B0000000200000002950D789C958B410EC2201000EFBC82BB1760A140628C375FE0031676B18D6D691035FEDEC61F3899644ED31BB3D42602E26E8112ACF33E41269B7C46EB281462134C8903890D1BAF5DE6142139A32067039114704255D2A0C87A426B80513B371481CF3ED6262FB8F6F691C7DBAFE7B9669CC7FAE827A97D0C3A3AD0511ED48EC87559A6DEF9AF495CD717B7A94C4CF25DDBFD0B34DB41E4F30102340E1755BADB9A438AA072773F8CE5B10832EA789C4BEF629C90CE656860606662A250529E3FD14F1200377E05953B815615D911DE45A62DA2B08AFFC58629960039');
INSERT INTO "blobs" VALUES('5613dc17edf0','salvage/765060082e40.patch',X'64696666202D2D67697420612F74776F2E74787420622F74776F2E7478740A6E65772066696C65206D6F6465203130303634340A696E64657820303030303030302E2E653063326233390A2D2D2D202F6465762F6E756C6C0A2B2B2B20622F74776F2E7478740A4040202D302C30202B312040400A2B6275696C740A');
CREATE TABLE checkpoints (
	name TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_checkpoints PRIMARY KEY (name)
);
INSERT INTO "checkpoints" VALUES('deliveries',1.7981952701468055248e+09);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE events (
	run VARCHAR(64) NOT NULL, 
	seq INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (run, seq), 
	CONSTRAINT fk_events_run FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "events" VALUES('7a91db98f3d9',1,1.79819527525643491744e+09,'{"type": "run_requested", "request": {"repository": "acme/shop", "subject": "github:1000#1", "base": "main", "branch": "rounding", "driver": "build", "chunks": [{"key": "b11fa8220e10", "title": "Round the total to cents", "brief": "", "link": null}, {"key": "59d5da620ff9", "title": "Explain rounding in the README", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1001, "repository_id": 1000, "number": 1, "html_url": "https://github.invalid/acme/shop", "page_key": "esQcsmVXoCagXB4b3zzxomnG178k1i4s"}}}');
INSERT INTO "events" VALUES('7a91db98f3d9',2,1.79819527726905512812e+09,'{"type": "run_started", "worktree": "/var/lib/gantry/runs/7a91db98f3d9/tree"}');
INSERT INTO "events" VALUES('7a91db98f3d9',3,1.79819528124168777471e+09,'{"type": "branch_followed", "cause": "start", "commit": "e54d74e11251c89929af12c9cc2d56495a26e0c4", "exists": true, "built": {}, "merges": []}');
INSERT INTO "events" VALUES('7a91db98f3d9',4,1798195282.29882,'{"type": "stage_started", "number": 1, "stage": "gate", "chunk": null, "unit": null, "tree": "a16d2c9173fea6e550a8ba86d101b09a484d808e"}');
INSERT INTO "events" VALUES('7a91db98f3d9',5,1.79819528336319208144e+09,'{"type": "stage_ended", "number": 1, "ending": "ok", "seconds": 0.919, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',6,1.798195283474814415e+09,'{"type": "gate_passed", "tree": "a16d2c9173fea6e550a8ba86d101b09a484d808e", "gate": "8147421d0dde779c"}');
INSERT INTO "events" VALUES('7a91db98f3d9',7,1.79819528350949263571e+09,'{"type": "health_checked", "passed": true}');
INSERT INTO "events" VALUES('7a91db98f3d9',8,1.79819528396375584609e+09,'{"type": "stage_started", "number": 2, "stage": "execute", "chunk": "b11fa8220e10", "unit": null, "tree": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',9,1.79819528455418395991e+09,'{"type": "stage_ended", "number": 2, "ending": "ok", "seconds": 0.276, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',10,1.79819528502738094325e+09,'{"type": "stage_started", "number": 3, "stage": "gate", "chunk": "b11fa8220e10", "unit": null, "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb"}');
INSERT INTO "events" VALUES('7a91db98f3d9',11,1.79819528626965975757e+09,'{"type": "stage_ended", "number": 3, "ending": "ok", "seconds": 1.112, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',12,1.79819528633349204069e+09,'{"type": "gate_passed", "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb", "gate": "8147421d0dde779c"}');
INSERT INTO "events" VALUES('7a91db98f3d9',13,1.7981952863619439602e+09,'{"type": "chunk_verified", "chunk": "b11fa8220e10", "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb", "replan": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',14,1.79819528645318603516e+09,'{"type": "chunk_committed", "chunk": "b11fa8220e10", "commit": "a52571885ec4ba868febc54172466b71aec95a03"}');
INSERT INTO "events" VALUES('7a91db98f3d9',15,1.79819528763154125208e+09,'{"type": "pushed", "commit": "a52571885ec4ba868febc54172466b71aec95a03"}');
INSERT INTO "events" VALUES('7a91db98f3d9',16,1.79819528766482949252e+09,'{"type": "stage_started", "number": 4, "stage": "execute", "chunk": "59d5da620ff9", "unit": null, "tree": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',17,1.79819528836446762085e+09,'{"type": "stage_ended", "number": 4, "ending": "ok", "seconds": 0.163, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',18,1.79819528932601952549e+09,'{"type": "stage_started", "number": 5, "stage": "gate", "chunk": "59d5da620ff9", "unit": null, "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3"}');
INSERT INTO "events" VALUES('7a91db98f3d9',19,1.79819529119293212895e+09,'{"type": "stage_ended", "number": 5, "ending": "ok", "seconds": 1.445, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',20,1.79819529129583406453e+09,'{"type": "gate_passed", "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3", "gate": "8147421d0dde779c"}');
INSERT INTO "events" VALUES('7a91db98f3d9',21,1.79819529147023844713e+09,'{"type": "chunk_verified", "chunk": "59d5da620ff9", "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3", "replan": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',22,1.79819529162834620475e+09,'{"type": "chunk_committed", "chunk": "59d5da620ff9", "commit": "506ce477ec1ab70f6f91be723985cd424f533c35"}');
INSERT INTO "events" VALUES('7a91db98f3d9',23,1.79819529278923869136e+09,'{"type": "pushed", "commit": "506ce477ec1ab70f6f91be723985cd424f533c35"}');
INSERT INTO "events" VALUES('7a91db98f3d9',24,1.79819529397778391831e+09,'{"type": "fold_started", "source": "main", "theirs": "89713eb0287ec95e9e66c1eb351b461181735f62"}');
INSERT INTO "events" VALUES('7a91db98f3d9',25,1.79819529527529597284e+09,'{"type": "stage_started", "number": 6, "stage": "resolve", "chunk": null, "unit": null, "tree": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',26,1.79819529592365527151e+09,'{"type": "stage_ended", "number": 6, "ending": "ok", "seconds": 0.538, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',27,1.79819529863618016241e+09,'{"type": "merge_committed", "commit": "eeab67358263181290850a54ae1e44d010376549", "conflicts": ["pricing.py"], "counts": {"main": {"present": 0, "dropped": 2, "contested": 1}, "branch": {"present": 2, "dropped": 0, "contested": 0}}}');
INSERT INTO "events" VALUES('7a91db98f3d9',28,1.79819529924454832078e+09,'{"type": "fold_repaired", "step": "restore", "commit": "d31b4dc7baebc95659d04692431dd84dfad51092", "hunks": [{"key": "0626e3992c54", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 3, "patch": "@@ -1,6 +1,6 @@\n \"\"\"What an order costs.\"\"\"\n \n-TAX_RATE = 0.19\n+TAX_RATE = 0.21\n \n \n def subtotal(prices):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["26cfb13012fb5176ad481649fe23979fe983f726"], "other_patch": "", "other_commits": []}, {"key": "38eaef78013f", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 11, "patch": "@@ -8,7 +8,7 @@\n \n \n def shipping(weight):\n-    return 4 + weight\n+    return min(4 + weight, 20)\n \n \n def total(prices, weight):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["8fce4c52c9011980e588f7861cd060588d8b3d1e"], "other_patch": "", "other_commits": []}]}');
INSERT INTO "events" VALUES('7a91db98f3d9',29,1.79819530001878166193e+09,'{"type": "stage_started", "number": 7, "stage": "adjudicate", "chunk": null, "unit": null, "tree": null}');
INSERT INTO "events" VALUES('7a91db98f3d9',30,1.79819530024759101872e+09,'{"type": "stage_ended", "number": 7, "ending": "ok", "seconds": 0.17, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',31,1.79819530077166748051e+09,'{"type": "fold_repaired", "step": "adjudicate", "commit": "e43fa5e90daec43388287686c96a21dd91f681ae", "hunks": [{"key": "b2c3f9e7f904", "side": "main", "outcome": "reapplied", "path": "pricing.py", "line": 15, "patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return max(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 0)\n", "reason": "The other side changed the same place, and this change is not all there.", "commits": ["89713eb0287ec95e9e66c1eb351b461181735f62"], "other_patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return round(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 2)\n", "other_commits": ["a52571885ec4ba868febc54172466b71aec95a03"]}]}');
INSERT INTO "events" VALUES('7a91db98f3d9',32,1.79819530095838642116e+09,'{"type": "stage_started", "number": 8, "stage": "gate", "chunk": null, "unit": null, "tree": "071f90ba2cbaa0e10e3b407c563f99ca83472c5f"}');
INSERT INTO "events" VALUES('7a91db98f3d9',33,1.79819530208138132093e+09,'{"type": "stage_ended", "number": 8, "ending": "ok", "seconds": 1.095, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('7a91db98f3d9',34,1.79819530214141535756e+09,'{"type": "gate_passed", "tree": "071f90ba2cbaa0e10e3b407c563f99ca83472c5f", "gate": "8147421d0dde779c"}');
INSERT INTO "events" VALUES('7a91db98f3d9',35,1.79819530216980147364e+09,'{"source": "main", "theirs": "89713eb0287ec95e9e66c1eb351b461181735f62", "merge": "eeab67358263181290850a54ae1e44d010376549", "folded": [{"commit": "26cfb13012fb5176ad481649fe23979fe983f726", "subject": "Raise the tax rate"}, {"commit": "8fce4c52c9011980e588f7861cd060588d8b3d1e", "subject": "Cap the price of shipping"}, {"commit": "89713eb0287ec95e9e66c1eb351b461181735f62", "subject": "Never charge a negative total"}], "conflicts": ["pricing.py"], "counts": {"main": {"present": 0, "dropped": 2, "contested": 1}, "branch": {"present": 2, "dropped": 0, "contested": 0}}, "hunks": [{"key": "0626e3992c54", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 3, "patch": "@@ -1,6 +1,6 @@\n \"\"\"What an order costs.\"\"\"\n \n-TAX_RATE = 0.19\n+TAX_RATE = 0.21\n \n \n def subtotal(prices):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["26cfb13012fb5176ad481649fe23979fe983f726"], "other_patch": "", "other_commits": []}, {"key": "38eaef78013f", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 11, "patch": "@@ -8,7 +8,7 @@\n \n \n def shipping(weight):\n-    return 4 + weight\n+    return min(4 + weight, 20)\n \n \n def total(prices, weight):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["8fce4c52c9011980e588f7861cd060588d8b3d1e"], "other_patch": "", "other_commits": []}, {"key": "b2c3f9e7f904", "side": "main", "outcome": "reapplied", "path": "pricing.py", "line": 15, "patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return max(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 0)\n", "reason": "The other side changed the same place, and this change is not all there.", "commits": ["89713eb0287ec95e9e66c1eb351b461181735f62"], "other_patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return round(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 2)\n", "other_commits": ["a52571885ec4ba868febc54172466b71aec95a03"]}], "type": "merge_reconciled"}');
INSERT INTO "events" VALUES('7a91db98f3d9',36,1.7981953030274438858e+09,'{"type": "pushed", "commit": "e43fa5e90daec43388287686c96a21dd91f681ae"}');
INSERT INTO "events" VALUES('7a91db98f3d9',37,1.79819530384937262537e+09,'{"type": "run_finished"}');
INSERT INTO "events" VALUES('5613dc17edf0',1,1.79819531344163608546e+09,'{"type": "run_requested", "request": {"repository": "zenith/widgets", "subject": "github:1032#1", "base": "main", "branch": "one", "driver": "build", "chunks": [{"key": "aa835afda9a9", "title": "one", "brief": "", "link": null}, {"key": "8096093c2631", "title": "two", "brief": "", "link": null}, {"key": "0ae61ddc3895", "title": "three", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1033, "repository_id": 1032, "number": 1, "html_url": "https://github.invalid/zenith/widgets", "page_key": "W92tmV6UpYc_dy3-khcxJyLVSpWu8P34"}}}');
INSERT INTO "events" VALUES('5613dc17edf0',2,1.79819531421762943265e+09,'{"type": "run_started", "worktree": "/var/lib/gantry/runs/5613dc17edf0/tree"}');
INSERT INTO "events" VALUES('5613dc17edf0',3,1.79819531787439560888e+09,'{"type": "branch_followed", "cause": "start", "commit": "a4cf0ef2887b30689f9ca3a0a5cb2e061af385d1", "exists": true, "built": {}, "merges": []}');
INSERT INTO "events" VALUES('5613dc17edf0',4,1.79819531848412299162e+09,'{"type": "stage_started", "number": 1, "stage": "gate", "chunk": null, "unit": null, "tree": "e76e74b491b5e642041bc7dd9f2db692a289b8e3"}');
INSERT INTO "events" VALUES('5613dc17edf0',5,1.79819531870705628397e+09,'{"type": "stage_ended", "number": 1, "ending": "ok", "seconds": 0.107, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('5613dc17edf0',6,1.79819531876399016376e+09,'{"type": "gate_passed", "tree": "e76e74b491b5e642041bc7dd9f2db692a289b8e3", "gate": "100d7341bae5ef90"}');
INSERT INTO "events" VALUES('5613dc17edf0',7,1.79819531880648708337e+09,'{"type": "health_checked", "passed": true}');
INSERT INTO "events" VALUES('5613dc17edf0',8,1.79819531897798252102e+09,'{"type": "stage_started", "number": 2, "stage": "execute", "chunk": "aa835afda9a9", "unit": null, "tree": null}');
INSERT INTO "events" VALUES('5613dc17edf0',9,1.79819531921916580196e+09,'{"type": "stage_ended", "number": 2, "ending": "ok", "seconds": 0.085, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('5613dc17edf0',10,1.7981953194282355308e+09,'{"type": "stage_started", "number": 3, "stage": "gate", "chunk": "aa835afda9a9", "unit": null, "tree": "02340e1755badb9a438aa072773f8ce5b10832ea"}');
INSERT INTO "events" VALUES('5613dc17edf0',11,1.79819531971355319019e+09,'{"type": "stage_ended", "number": 3, "ending": "ok", "seconds": 0.077, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('5613dc17edf0',12,1.7981953197780940533e+09,'{"type": "gate_passed", "tree": "02340e1755badb9a438aa072773f8ce5b10832ea", "gate": "100d7341bae5ef90"}');
INSERT INTO "events" VALUES('5613dc17edf0',13,1.79819531982488441468e+09,'{"type": "chunk_verified", "chunk": "aa835afda9a9", "tree": "02340e1755badb9a438aa072773f8ce5b10832ea", "replan": null}');
INSERT INTO "events" VALUES('5613dc17edf0',14,1.79819531983569407462e+09,'{"type": "chunk_committed", "chunk": "aa835afda9a9", "commit": "cb93b5203cc239d03eba0fb60d47da423ea1556f"}');
INSERT INTO "events" VALUES('5613dc17edf0',15,1.79819532069961833956e+09,'{"type": "pushed", "commit": "cb93b5203cc239d03eba0fb60d47da423ea1556f"}');
INSERT INTO "events" VALUES('5613dc17edf0',16,1.79819532075259947779e+09,'{"type": "stage_started", "number": 4, "stage": "execute", "chunk": "8096093c2631", "unit": null, "tree": null}');
INSERT INTO "events" VALUES('5613dc17edf0',17,1.79819532145770502084e+09,'{"type": "stage_ended", "number": 4, "ending": "stopped", "seconds": 0.521, "message": "The agent was told to stop.", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO "events" VALUES('5613dc17edf0',18,1.79819532246992278097e+09,'{"type": "salvage_saved", "manifest": "765060082e40", "snapshot": "48f12c08ab5ac042f60f6b6f225e2d855b2b6e33", "reason": "handed_over", "paths": ["two.txt"], "chunk": "8096093c2631"}');
INSERT INTO "events" VALUES('5613dc17edf0',19,1.79819532577307081224e+09,'{"type": "run_started", "worktree": "/var/lib/gantry/runs/5613dc17edf0/tree"}');
INSERT INTO "events" VALUES('5613dc17edf0',20,1.79819532774767827992e+09,'{"type": "worktree_reset", "commit": "cb93b5203cc239d03eba0fb60d47da423ea1556f"}');
INSERT INTO "events" VALUES('5613dc17edf0',21,1.79819532869420981406e+09,'{"type": "stage_started", "number": 5, "stage": "execute", "chunk": "8096093c2631", "unit": null, "tree": null}');
INSERT INTO "events" VALUES('63a9e46fa89d',1,1.79819532938382506369e+09,'{"type": "run_requested", "request": {"repository": "zenith/widgets", "subject": "github:1032#2", "base": "main", "branch": "queued", "driver": "build", "chunks": [{"key": "5b6c4e98fdc6", "title": "queued", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1033, "repository_id": 1032, "number": 2, "html_url": "https://github.invalid/zenith/widgets", "page_key": "iHPW9dcxgJ3YfTRxxhj12lP7UyqrnPVa"}}}');
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE guard_acceptances (
	repository BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	finding VARCHAR(64) NOT NULL, 
	login TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	request TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_guard_acceptances PRIMARY KEY (repository, number, finding)
);
CREATE TABLE guard_heads (
	repository BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	head VARCHAR(64) NOT NULL, 
	CONSTRAINT pk_guard_heads PRIMARY KEY (repository, number)
);
INSERT INTO "guard_heads" VALUES(1000,1,'e43fa5e90daec43388287686c96a21dd91f681ae');
INSERT INTO "guard_heads" VALUES(1032,4,'ecb961fa833e2bc4783de722d685f6ae6be1b611');
INSERT INTO "guard_heads" VALUES(1032,2,'17123d305706a532b8a3725c40727687e712d9b0');
INSERT INTO "guard_heads" VALUES(1032,1,'cb93b5203cc239d03eba0fb60d47da423ea1556f');
INSERT INTO "guard_heads" VALUES(1032,3,'560638b3eaae1cc1f85525ec954bf4c3876c6157');
CREATE TABLE guard_pushes (
	repository BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	old_head VARCHAR(64) NOT NULL, 
	new_head VARCHAR(64) NOT NULL, 
	at DOUBLE NOT NULL, 
	CONSTRAINT pk_guard_pushes PRIMARY KEY (repository, number, old_head, new_head)
);
INSERT INTO "guard_pushes" VALUES(1032,3,'560638b3eaae1cc1f85525ec954bf4c3876c6157','5288e283699562a1e2ce99e89debec9f70e48fe0',1.79819533147815752028e+09);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('A9BA45C39D5479A9779A287FCCD14A67','runs',1,1,NULL,NULL,1,1,0.1,1798195268000,1798195324096,'gantry',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('D0D72C1B19A711325871D6EE70FEF4D3','deliveries',NULL,8,NULL,NULL,1,1,0.1,1798195268000,1798195324145,'gantry',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('A122B162CB24A6FA372FF73FD6307BB1','commands',NULL,4,NULL,NULL,1,1,0.1,1798195268000,1798195324157,'gantry',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('60657DA6E6DDFB94650CDD1FE02F45E7','proofs',NULL,4,NULL,NULL,1,1,0.1,1798195268000,1798195324169,'gantry',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('D99E64BB0196A7149E59A90365528A44','sweeps',NULL,2,NULL,NULL,1,1,0.1,1798195268000,1798195324177,'gantry',1,NULL,NULL,NULL);
CREATE TABLE reports (
	subject TEXT NOT NULL, 
	installation BIGINT NOT NULL, 
	repository_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	head VARCHAR(64), 
	due DOUBLE, 
	CONSTRAINT pk_reports PRIMARY KEY (subject)
);
INSERT INTO "reports" VALUES('github:1000#1',1001,1000,1,'e43fa5e90daec43388287686c96a21dd91f681ae',NULL);
INSERT INTO "reports" VALUES('github:1032#1',1033,1032,1,'cb93b5203cc239d03eba0fb60d47da423ea1556f',1.79819531341263651852e+09);
INSERT INTO "reports" VALUES('github:1032#2',1033,1032,2,NULL,1.79819532930854392052e+09);
CREATE TABLE runs (
	id VARCHAR(64) NOT NULL, 
	repository TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	active_subject TEXT, 
	status VARCHAR(16) NOT NULL, 
	epoch INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	updated DOUBLE NOT NULL, 
	CONSTRAINT pk_runs PRIMARY KEY (id), 
	CONSTRAINT uq_runs_active_subject UNIQUE (active_subject)
);
INSERT INTO "runs" VALUES('7a91db98f3d9','acme/shop','github:1000#1',NULL,'done',1,37,1.79819527525643491744e+09,1.79819530384937262537e+09);
INSERT INTO "runs" VALUES('5613dc17edf0','zenith/widgets','github:1032#1','github:1032#1','running',2,21,1.79819531344163608546e+09,1.79819532869420981406e+09);
INSERT INTO "runs" VALUES('63a9e46fa89d','zenith/widgets','github:1032#2','github:1032#2','queued',0,1,1.79819532938382506369e+09,1.79819532938382506369e+09);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	seen DOUBLE NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('worker-18f8af0f',1.0);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('8f8502e3a92b4eedb05bd94300118ce5','{"namedArgs":{},"positionalArgs":["{\"kind\": \"run\", \"queue\": \"runs\", \"key\": \"1033\", \"payload\": \"5613dc17edf0\", \"id\": \"8f8502e3a92b4eedb05bd94300118ce5\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"faf03683-f2b4-45b3-a802-b9476d7ccc8d\", \"job\": \"wake\", \"run\": \"5613dc17edf0\"}}"]}',1798195324000);
INSERT INTO "workflow_input" VALUES('5f7753de27b647b6a10f49a401d88122','{"namedArgs":{},"positionalArgs":["{\"kind\": \"run\", \"queue\": \"runs\", \"key\": \"1033\", \"payload\": \"63a9e46fa89d\", \"id\": \"5f7753de27b647b6a10f49a401d88122\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"f187a3bb-eb97-4b13-8e2c-da3ce83e9741\", \"job\": \"answer\"}}"]}',1798195329000);
INSERT INTO "workflow_input" VALUES('f80006de49b8491184fabf09628613a8','{"namedArgs":{},"positionalArgs":["{\"kind\": \"answer\", \"queue\": \"commands\", \"key\": \"github:1032#3\", \"payload\": [{\"id\": \"1066.0\", \"place\": {\"installation\": 1033, \"repository_id\": 1032, \"number\": 3}, \"by\": \"writer\", \"via\": \"comment\", \"command\": \"run\", \"argument\": \"\", \"suggestion\": null, \"description\": \"## Plan\\n- [ ] asked\\n\", \"comment_id\": 1066, \"run_id\": null}], \"id\": \"f80006de49b8491184fabf09628613a8\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"4bd2c452-3225-411e-84ea-6ea0113a3fa9\", \"job\": \"delivery\"}}"]}',1798195330000);
INSERT INTO "workflow_input" VALUES('c2f99b4e97e246f5931c7c934db61b46~1','{"namedArgs":{},"positionalArgs":["{\"kind\": \"guard.check\", \"queue\": \"proofs\", \"key\": \"guard:1032#3\", \"payload\": {\"installation\": 1033, \"repository\": 1032, \"number\": 3, \"commit\": null, \"id\": \"\", \"by\": \"\", \"argument\": \"\", \"authorised\": false, \"then\": [], \"replaced\": \"560638b3eaae1cc1f85525ec954bf4c3876c6157\", \"looks\": 0}, \"id\": \"c2f99b4e97e246f5931c7c934db61b46\", \"attempt\": 1, \"faults\": 0, \"trace\": {\"delivery\": \"caedd5ce-23be-44ed-bcc9-1d158823ce6f\", \"job\": \"delivery\"}}"]}',1798195334000);
INSERT INTO "workflow_input" VALUES('f80006de49b8491184fabf09628613a8~1','{"namedArgs":{},"positionalArgs":["{\"kind\": \"answer\", \"queue\": \"commands\", \"key\": \"github:1032#3\", \"payload\": [{\"id\": \"1066.0\", \"place\": {\"installation\": 1033, \"repository_id\": 1032, \"number\": 3}, \"by\": \"writer\", \"via\": \"comment\", \"command\": \"run\", \"argument\": \"\", \"suggestion\": null, \"description\": \"## Plan\\n- [ ] asked\\n\", \"comment_id\": 1066, \"run_id\": null}], \"id\": \"f80006de49b8491184fabf09628613a8\", \"attempt\": 1, \"faults\": 0, \"trace\": {\"delivery\": \"4bd2c452-3225-411e-84ea-6ea0113a3fa9\", \"job\": \"delivery\"}}"]}',1798195336000);
INSERT INTO "workflow_input" VALUES('delivery:bd81d20c-6746-48e9-b3a3-e4ee85214770','{"namedArgs":{},"positionalArgs":["{\"kind\": \"delivery\", \"queue\": \"deliveries\", \"key\": \"1032#4\", \"payload\": {\"id\": \"bd81d20c-6746-48e9-b3a3-e4ee85214770\", \"event\": \"pull_request\", \"payload\": {\"action\": \"labeled\", \"repository\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"installation\": {\"id\": 1033, \"node_id\": \"I_1\"}, \"sender\": {\"id\": 2543900802, \"node_id\": \"N_2543900802\", \"url\": \"https://github.invalid/users/writer\", \"html_url\": \"https://github.invalid/writer\", \"avatar_url\": \"https://github.invalid/users/writer/avatar\", \"followers_url\": \"https://github.invalid/users/writer/followers\", \"following_url\": \"https://github.invalid/users/writer/following\", \"gists_url\": \"https://github.invalid/users/writer/gists\", \"starred_url\": \"https://github.invalid/users/writer/starred\", \"subscriptions_url\": \"https://github.invalid/users/writer/subscriptions\", \"organizations_url\": \"https://github.invalid/users/writer/organizations\", \"repos_url\": \"https://github.invalid/users/writer/repos\", \"events_url\": \"https://github.invalid/users/writer/events\", \"received_events_url\": \"https://github.invalid/users/writer/received_events\", \"login\": \"writer\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"number\": 4, \"pull_request\": {\"id\": 1041, \"node_id\": \"N_1041\", \"url\": \"https://github.invalid/repos/zenith/widgets/pulls/4\", \"html_url\": \"https://github.invalid/zenith/widgets/pull/4\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/commits\", \"diff_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/diff\", \"issue_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/issue\", \"patch_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/patch\", \"review_comment_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/review_comment\", \"review_comments_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/review_comments\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/statuses\", \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"assignee\": null, \"milestone\": null, \"active_lock_reason\": null, \"number\": 4, \"state\": \"open\", \"title\": \"A change\", \"body\": \"## Plan\\n- [ ] unread\\n\", \"user\": {\"id\": 2543900802, \"node_id\": \"N_2543900802\", \"url\": \"https://github.invalid/users/writer\", \"html_url\": \"https://github.invalid/writer\", \"avatar_url\": \"https://github.invalid/users/writer/avatar\", \"followers_url\": \"https://github.invalid/users/writer/followers\", \"following_url\": \"https://github.invalid/users/writer/following\", \"gists_url\": \"https://github.invalid/users/writer/gists\", \"starred_url\": \"https://github.invalid/users/writer/starred\", \"subscriptions_url\": \"https://github.invalid/users/writer/subscriptions\", \"organizations_url\": \"https://github.invalid/users/writer/organizations\", \"repos_url\": \"https://github.invalid/users/writer/repos\", \"events_url\": \"https://github.invalid/users/writer/events\", \"received_events_url\": \"https://github.invalid/users/writer/received_events\", \"login\": \"writer\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"labels\": [{\"id\": 3165672172, \"node_id\": \"N_3165672172\", \"url\": \"https://github.invalid/repos/zenith/widgets/labels/gantry\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"name\": \"gantry\", \"description\": \"\", \"color\": \"ededed\", \"default\": false, \"archived_at\": null, \"archived_by\": null}], \"assignees\": [], \"locked\": false, \"draft\": false, \"comments\": 0, \"closed_at\": null, \"author_association\": \"CONTRIBUTOR\", \"auto_merge\": null, \"mergeable\": null, \"merged_by\": null, \"additions\": 0, \"changed_files\": 0, \"commits\": 0, \"deletions\": 0, \"review_comments\": 0, \"_links\": {\"comments\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"commits\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"statuses\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"html\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"issue\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"review_comments\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"review_comment\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"self\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}}, \"head\": {\"label\": \"zenith:unread\", \"ref\": \"unread\", \"sha\": \"ecb961fa833e2bc4783de722d685f6ae6be1b611\", \"repo\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"user\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}}, \"base\": {\"label\": \"zenith:main\", \"ref\": \"main\", \"sha\": \"2c43a8f895c4df2225faabf693135825b1fa6190\", \"repo\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"user\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}}, \"merged\": false, \"merged_at\": null, \"merge_commit_sha\": null, \"mergeable_state\": \"unknown\", \"maintainer_can_modify\": false, \"requested_reviewers\": [], \"requested_teams\": []}, \"label\": {\"id\": 3165672172, \"node_id\": \"N_3165672172\", \"url\": \"https://github.invalid/repos/zenith/widgets/labels/gantry\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"name\": \"gantry\", \"description\": \"\", \"color\": \"ededed\", \"default\": false, \"archived_at\": null, \"archived_by\": null}}}, \"id\": \"delivery:bd81d20c-6746-48e9-b3a3-e4ee85214770\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"bd81d20c-6746-48e9-b3a3-e4ee85214770\"}}"]}',1798195337000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('8f8502e3a92b4eedb05bd94300118ce5','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-18f8af0f',1798195324990,1798195325000,'1',NULL,NULL,NULL,1,'runs',NULL,NULL,NULL,1798195325000,'5613dc17edf0',1,'1033',NULL,'fa0b3ab7-307b-4a33-b415-a22df8eaf80b',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'gantry','1a274eab-471c-4bb3-a131-0f07cc6142ba',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('5f7753de27b647b6a10f49a401d88122','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798195329448,1798195329000,'1',NULL,NULL,NULL,0,'runs',NULL,NULL,NULL,NULL,'63a9e46fa89d',2,'1033',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'gantry','4503240d-0ca3-4bf2-9e20-77e74ddf7d63',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f80006de49b8491184fabf09628613a8','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-18f8af0f',1798195330901,1798195331000,'1',NULL,NULL,NULL,1,'commands',NULL,NULL,NULL,1798195331000,NULL,2,'github:1032#3',NULL,'08f4e618-5e70-4425-848d-5a75696306ab',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'gantry','60e321f3-90ef-4b14-8ab5-d6b797318c26',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('c2f99b4e97e246f5931c7c934db61b46~1','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-18f8af0f',1798195334793,1798195336000,'1',NULL,NULL,NULL,1,'proofs',NULL,NULL,NULL,1798195336000,NULL,2,'guard:1032#3',NULL,'a82289cf-8ba7-4a4a-a9a8-4d1e38f60d0d',NULL,'portable_json',1798195335760,0,0,NULL,'null',NULL,NULL,0,'gantry','25dd4e7a-0edd-4e84-8d02-ffc46ac40383',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f80006de49b8491184fabf09628613a8~1','DELAYED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798195336918,1798195336000,'1',NULL,NULL,NULL,0,'commands',NULL,NULL,NULL,NULL,NULL,2,'github:1032#3',NULL,NULL,NULL,'portable_json',1,0,0,NULL,'null',NULL,NULL,0,'gantry','1b4e03c5-5236-416d-9b46-7e6bc02503a9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery:bd81d20c-6746-48e9-b3a3-e4ee85214770','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798195337088,1798195337000,'1',NULL,NULL,NULL,0,'deliveries',NULL,NULL,NULL,NULL,NULL,2,'1032#4',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'gantry','3ffee644-55a1-436e-9f8b-d1ff0d011642',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_runs_repository ON runs (repository, created);
CREATE INDEX ix_runs_subject ON runs (subject, created);
CREATE INDEX ix_runs_status ON runs (status, updated);
CREATE INDEX ix_reports_due ON reports (due);
CREATE INDEX ix_answers_at ON answers (at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;

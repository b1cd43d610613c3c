SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
CREATE FUNCTION dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "dbos".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION dbos.notifications_function() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    payload text := NEW.destination_uuid || '::' || NEW.topic;
BEGIN
    PERFORM pg_notify('dbos_notifications_channel', payload);
    RETURN NEW;
END;
$$;
CREATE FUNCTION dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "dbos".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "dbos".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.answers (
    request character varying(100) NOT NULL,
    refused boolean NOT NULL,
    reply text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.blobs (
    run character varying(64) NOT NULL,
    name character varying(200) NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.checkpoints (
    name text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.events (
    run character varying(64) NOT NULL,
    seq integer NOT NULL,
    at double precision NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.guard_acceptances (
    repository bigint NOT NULL,
    number integer NOT NULL,
    finding character varying(64) NOT NULL,
    login text NOT NULL,
    reason text NOT NULL,
    request text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.guard_heads (
    repository bigint NOT NULL,
    number integer NOT NULL,
    head character varying(64) NOT NULL
);
CREATE TABLE public.guard_pushes (
    repository bigint NOT NULL,
    number integer NOT NULL,
    old_head character varying(64) NOT NULL,
    new_head character varying(64) NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.reports (
    subject text NOT NULL,
    installation bigint NOT NULL,
    repository_id bigint NOT NULL,
    number integer NOT NULL,
    head character varying(64),
    due double precision
);
CREATE TABLE public.runs (
    id character varying(64) NOT NULL,
    repository text NOT NULL,
    subject text NOT NULL,
    active_subject text,
    status character varying(16) NOT NULL,
    epoch integer NOT NULL,
    seq integer NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL
);
CREATE TABLE public.workers (
    id text NOT NULL,
    seen double precision NOT NULL
);
INSERT INTO dbos.application_versions VALUES ('24c724c0-bdda-4d34-8e23-57f1790c216d', '1', 1798195340385, 1798195340385, 'gantry');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.queues VALUES ('110dacc9-abf0-4aeb-ab26-2456172db2d9', 'runs', 1, 1, NULL, NULL, true, true, 0.1, 1798195340243, 1798195375634, 'gantry', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('520f0253-7bea-42cc-8eef-904f1e31aa61', 'deliveries', NULL, 8, NULL, NULL, true, true, 0.1, 1798195340267, 1798195375710, 'gantry', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('002b1ddc-db20-44b0-a019-8820361c288c', 'commands', NULL, 4, NULL, NULL, true, true, 0.1, 1798195340285, 1798195375730, 'gantry', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('768f22b9-42b6-46e9-8f3b-fce7ecc5385f', 'proofs', NULL, 4, NULL, NULL, true, true, 0.1, 1798195340297, 1798195375755, 'gantry', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('ca30d015-9adc-4546-a526-3dc5e61964ac', 'sweeps', NULL, 2, NULL, NULL, true, true, 0.1, 1798195340310, 1798195375774, 'gantry', 1, NULL, NULL, NULL);
INSERT INTO dbos.workflow_input VALUES ('delivery:5ce06819-1b05-4653-8da7-3e07aac235ed', '{"namedArgs":{},"positionalArgs":["{\"kind\": \"delivery\", \"queue\": \"deliveries\", \"key\": \"1032#4\", \"payload\": {\"id\": \"5ce06819-1b05-4653-8da7-3e07aac235ed\", \"event\": \"pull_request\", \"payload\": {\"action\": \"labeled\", \"repository\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"installation\": {\"id\": 1033, \"node_id\": \"I_1\"}, \"sender\": {\"id\": 2543900802, \"node_id\": \"N_2543900802\", \"url\": \"https://github.invalid/users/writer\", \"html_url\": \"https://github.invalid/writer\", \"avatar_url\": \"https://github.invalid/users/writer/avatar\", \"followers_url\": \"https://github.invalid/users/writer/followers\", \"following_url\": \"https://github.invalid/users/writer/following\", \"gists_url\": \"https://github.invalid/users/writer/gists\", \"starred_url\": \"https://github.invalid/users/writer/starred\", \"subscriptions_url\": \"https://github.invalid/users/writer/subscriptions\", \"organizations_url\": \"https://github.invalid/users/writer/organizations\", \"repos_url\": \"https://github.invalid/users/writer/repos\", \"events_url\": \"https://github.invalid/users/writer/events\", \"received_events_url\": \"https://github.invalid/users/writer/received_events\", \"login\": \"writer\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"number\": 4, \"pull_request\": {\"id\": 1041, \"node_id\": \"N_1041\", \"url\": \"https://github.invalid/repos/zenith/widgets/pulls/4\", \"html_url\": \"https://github.invalid/zenith/widgets/pull/4\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/commits\", \"diff_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/diff\", \"issue_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/issue\", \"patch_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/patch\", \"review_comment_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/review_comment\", \"review_comments_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/review_comments\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/pulls/4/statuses\", \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"assignee\": null, \"milestone\": null, \"active_lock_reason\": null, \"number\": 4, \"state\": \"open\", \"title\": \"A change\", \"body\": \"## Plan\\n- [ ] unread\\n\", \"user\": {\"id\": 2543900802, \"node_id\": \"N_2543900802\", \"url\": \"https://github.invalid/users/writer\", \"html_url\": \"https://github.invalid/writer\", \"avatar_url\": \"https://github.invalid/users/writer/avatar\", \"followers_url\": \"https://github.invalid/users/writer/followers\", \"following_url\": \"https://github.invalid/users/writer/following\", \"gists_url\": \"https://github.invalid/users/writer/gists\", \"starred_url\": \"https://github.invalid/users/writer/starred\", \"subscriptions_url\": \"https://github.invalid/users/writer/subscriptions\", \"organizations_url\": \"https://github.invalid/users/writer/organizations\", \"repos_url\": \"https://github.invalid/users/writer/repos\", \"events_url\": \"https://github.invalid/users/writer/events\", \"received_events_url\": \"https://github.invalid/users/writer/received_events\", \"login\": \"writer\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"labels\": [{\"id\": 3165672172, \"node_id\": \"N_3165672172\", \"url\": \"https://github.invalid/repos/zenith/widgets/labels/gantry\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"name\": \"gantry\", \"description\": \"\", \"color\": \"ededed\", \"default\": false, \"archived_at\": null, \"archived_by\": null}], \"assignees\": [], \"locked\": false, \"draft\": false, \"comments\": 0, \"closed_at\": null, \"author_association\": \"CONTRIBUTOR\", \"auto_merge\": null, \"mergeable\": null, \"merged_by\": null, \"additions\": 0, \"changed_files\": 0, \"commits\": 0, \"deletions\": 0, \"review_comments\": 0, \"_links\": {\"comments\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"commits\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"statuses\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"html\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"issue\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"review_comments\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"review_comment\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}, \"self\": {\"href\": \"https://github.invalid/repos/zenith/widgets/pulls/4\"}}, \"head\": {\"label\": \"zenith:unread\", \"ref\": \"unread\", \"sha\": \"c7e65a14f0fd175744b1a329fa5463fe66311b6c\", \"repo\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"user\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}}, \"base\": {\"label\": \"zenith:main\", \"ref\": \"main\", \"sha\": \"2c84622e7c5f9f83b930f9986cab6d6fe00f0c5c\", \"repo\": {\"id\": 1032, \"node_id\": \"N_1032\", \"url\": \"https://github.invalid/repos/zenith/widgets\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"archive_url\": \"https://github.invalid/repos/zenith/widgets/archive\", \"assignees_url\": \"https://github.invalid/repos/zenith/widgets/assignees\", \"blobs_url\": \"https://github.invalid/repos/zenith/widgets/blobs\", \"branches_url\": \"https://github.invalid/repos/zenith/widgets/branches\", \"collaborators_url\": \"https://github.invalid/repos/zenith/widgets/collaborators\", \"comments_url\": \"https://github.invalid/repos/zenith/widgets/comments\", \"commits_url\": \"https://github.invalid/repos/zenith/widgets/commits\", \"compare_url\": \"https://github.invalid/repos/zenith/widgets/compare\", \"contents_url\": \"https://github.invalid/repos/zenith/widgets/contents\", \"contributors_url\": \"https://github.invalid/repos/zenith/widgets/contributors\", \"deployments_url\": \"https://github.invalid/repos/zenith/widgets/deployments\", \"downloads_url\": \"https://github.invalid/repos/zenith/widgets/downloads\", \"events_url\": \"https://github.invalid/repos/zenith/widgets/events\", \"forks_url\": \"https://github.invalid/repos/zenith/widgets/forks\", \"git_url\": \"https://github.invalid/repos/zenith/widgets/git\", \"git_commits_url\": \"https://github.invalid/repos/zenith/widgets/git_commits\", \"git_refs_url\": \"https://github.invalid/repos/zenith/widgets/git_refs\", \"git_tags_url\": \"https://github.invalid/repos/zenith/widgets/git_tags\", \"hooks_url\": \"https://github.invalid/repos/zenith/widgets/hooks\", \"issue_comment_url\": \"https://github.invalid/repos/zenith/widgets/issue_comment\", \"issue_events_url\": \"https://github.invalid/repos/zenith/widgets/issue_events\", \"issues_url\": \"https://github.invalid/repos/zenith/widgets/issues\", \"keys_url\": \"https://github.invalid/repos/zenith/widgets/keys\", \"labels_url\": \"https://github.invalid/repos/zenith/widgets/labels\", \"languages_url\": \"https://github.invalid/repos/zenith/widgets/languages\", \"merges_url\": \"https://github.invalid/repos/zenith/widgets/merges\", \"milestones_url\": \"https://github.invalid/repos/zenith/widgets/milestones\", \"notifications_url\": \"https://github.invalid/repos/zenith/widgets/notifications\", \"pulls_url\": \"https://github.invalid/repos/zenith/widgets/pulls\", \"releases_url\": \"https://github.invalid/repos/zenith/widgets/releases\", \"ssh_url\": \"https://github.invalid/repos/zenith/widgets/ssh\", \"stargazers_url\": \"https://github.invalid/repos/zenith/widgets/stargazers\", \"statuses_url\": \"https://github.invalid/repos/zenith/widgets/statuses\", \"subscribers_url\": \"https://github.invalid/repos/zenith/widgets/subscribers\", \"subscription_url\": \"https://github.invalid/repos/zenith/widgets/subscription\", \"svn_url\": \"https://github.invalid/repos/zenith/widgets/svn\", \"tags_url\": \"https://github.invalid/repos/zenith/widgets/tags\", \"teams_url\": \"https://github.invalid/repos/zenith/widgets/teams\", \"trees_url\": \"https://github.invalid/repos/zenith/widgets/trees\", \"name\": \"widgets\", \"full_name\": \"zenith/widgets\", \"private\": true, \"created_at\": \"2026-01-01T00:00:00Z\", \"updated_at\": \"2026-01-01T00:00:00Z\", \"forks\": 0, \"forks_count\": 0, \"network_count\": 0, \"open_issues\": 0, \"open_issues_count\": 0, \"size\": 0, \"stargazers_count\": 0, \"subscribers_count\": 0, \"watchers\": 0, \"watchers_count\": 0, \"archived\": false, \"disabled\": false, \"has_discussions\": false, \"has_downloads\": false, \"has_issues\": false, \"has_pages\": false, \"has_projects\": false, \"has_wiki\": false, \"description\": null, \"homepage\": null, \"language\": null, \"license\": null, \"mirror_url\": null, \"owner\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}, \"fork\": false, \"clone_url\": \"https://github.invalid/zenith/widgets.git\", \"default_branch\": \"main\", \"pushed_at\": \"2026-01-01T00:00:00Z\", \"topics\": [], \"visibility\": \"private\"}, \"user\": {\"id\": 3731640894, \"node_id\": \"N_3731640894\", \"url\": \"https://github.invalid/users/zenith\", \"html_url\": \"https://github.invalid/zenith\", \"avatar_url\": \"https://github.invalid/users/zenith/avatar\", \"followers_url\": \"https://github.invalid/users/zenith/followers\", \"following_url\": \"https://github.invalid/users/zenith/following\", \"gists_url\": \"https://github.invalid/users/zenith/gists\", \"starred_url\": \"https://github.invalid/users/zenith/starred\", \"subscriptions_url\": \"https://github.invalid/users/zenith/subscriptions\", \"organizations_url\": \"https://github.invalid/users/zenith/organizations\", \"repos_url\": \"https://github.invalid/users/zenith/repos\", \"events_url\": \"https://github.invalid/users/zenith/events\", \"received_events_url\": \"https://github.invalid/users/zenith/received_events\", \"login\": \"zenith\", \"type\": \"User\", \"gravatar_id\": \"\", \"site_admin\": false}}, \"merged\": false, \"merged_at\": null, \"merge_commit_sha\": null, \"mergeable_state\": \"unknown\", \"maintainer_can_modify\": false, \"requested_reviewers\": [], \"requested_teams\": []}, \"label\": {\"id\": 3165672172, \"node_id\": \"N_3165672172\", \"url\": \"https://github.invalid/repos/zenith/widgets/labels/gantry\", \"html_url\": \"https://github.invalid/zenith/widgets\", \"name\": \"gantry\", \"description\": \"\", \"color\": \"ededed\", \"default\": false, \"archived_at\": null, \"archived_by\": null}}}, \"id\": \"delivery:5ce06819-1b05-4653-8da7-3e07aac235ed\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"5ce06819-1b05-4653-8da7-3e07aac235ed\"}}"]}', 1798195387540);
INSERT INTO dbos.workflow_input VALUES ('fd486766a93f4f848fbc8b63929e1d98', '{"namedArgs":{},"positionalArgs":["{\"kind\": \"run\", \"queue\": \"runs\", \"key\": \"1033\", \"payload\": \"4bb1f27f3124\", \"id\": \"fd486766a93f4f848fbc8b63929e1d98\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"036f3a5b-4905-45fc-8cd3-24c6635bfb44\", \"job\": \"wake\", \"run\": \"4bb1f27f3124\"}}"]}', 1798195376251);
INSERT INTO dbos.workflow_input VALUES ('3e80643a70374af69751bf0bef9ee33d', '{"namedArgs":{},"positionalArgs":["{\"kind\": \"run\", \"queue\": \"runs\", \"key\": \"1033\", \"payload\": \"584facac64f7\", \"id\": \"3e80643a70374af69751bf0bef9ee33d\", \"attempt\": 0, \"faults\": 0, \"trace\": {\"delivery\": \"62599e88-5d6c-4d90-923d-71efcdca2621\", \"job\": \"answer\"}}"]}', 1798195380516);
INSERT INTO dbos.workflow_input VALUES ('952eb5628f694846a048f7daf4564eab~1', '{"namedArgs":{},"positionalArgs":["{\"kind\": \"guard.check\", \"queue\": \"proofs\", \"key\": \"guard:1032#3\", \"payload\": {\"installation\": 1033, \"repository\": 1032, \"number\": 3, \"commit\": null, \"id\": \"\", \"by\": \"\", \"argument\": \"\", \"authorised\": false, \"then\": [], \"replaced\": \"8d07db9a68d1b223945e1757320b85dab308660e\", \"looks\": 0}, \"id\": \"952eb5628f694846a048f7daf4564eab\", \"attempt\": 1, \"faults\": 0, \"trace\": {\"delivery\": \"8767dcd7-b7c5-4b3a-92c6-f430df027611\", \"job\": \"delivery\"}}"]}', 1798195384926);
INSERT INTO dbos.workflow_input VALUES ('779a38b32b654644b720950b6a1f5e9c~1', '{"namedArgs":{},"positionalArgs":["{\"kind\": \"answer\", \"queue\": \"commands\", \"key\": \"github:1032#3\", \"payload\": [{\"id\": \"1067.0\", \"place\": {\"installation\": 1033, \"repository_id\": 1032, \"number\": 3}, \"by\": \"writer\", \"via\": \"comment\", \"command\": \"run\", \"argument\": \"\", \"suggestion\": null, \"description\": \"## Plan\\n- [ ] asked\\n\", \"comment_id\": 1067, \"run_id\": null}], \"id\": \"779a38b32b654644b720950b6a1f5e9c\", \"attempt\": 1, \"faults\": 0, \"trace\": {\"delivery\": \"8218e913-958a-4962-b667-b51b83eb8a49\", \"job\": \"delivery\"}}"]}', 1798195387369);
INSERT INTO dbos.workflow_status VALUES ('fd486766a93f4f848fbc8b63929e1d98', 'PENDING', 'job', NULL, NULL, NULL, NULL, NULL, NULL, 'worker-580ddc05', 1798195376247, 1798195376362, '1', NULL, NULL, NULL, 1, 'runs', NULL, NULL, NULL, 1798195376362, '4bb1f27f3124', 1, '1033', NULL, 'cfc10c56-fb97-436a-9dc9-1a0c50f1968b', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'gantry', '599ec41c-2d87-4dab-8694-1ca9ac42fb40', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('3e80643a70374af69751bf0bef9ee33d', 'ENQUEUED', 'job', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798195380514, 1798195380514, '1', NULL, NULL, NULL, 0, 'runs', NULL, NULL, NULL, NULL, '584facac64f7', 2, '1033', NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'gantry', '4e269944-44bb-46a6-a9e4-c1dbc23a78b5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('779a38b32b654644b720950b6a1f5e9c~1', 'DELAYED', 'job', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798195387367, 1798195387368, '1', NULL, NULL, NULL, 0, 'commands', NULL, NULL, NULL, NULL, NULL, 2, 'github:1032#3', NULL, NULL, NULL, 'portable_json', 1, false, false, NULL, 'null', NULL, NULL, false, 'gantry', 'fc5e0b02-802e-4e78-8c24-333b64f04afc', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('952eb5628f694846a048f7daf4564eab~1', 'PENDING', 'job', NULL, NULL, NULL, NULL, NULL, NULL, 'worker-580ddc05', 1798195384926, 1798195386186, '1', NULL, NULL, NULL, 1, 'proofs', NULL, NULL, NULL, 1798195386186, NULL, 2, 'guard:1032#3', NULL, 'a8eee1e2-bb5b-4a14-b6f0-31f768c78d35', NULL, 'portable_json', 1798195385915, false, false, NULL, 'null', NULL, NULL, false, 'gantry', '123893dc-c8e7-4a29-a7a3-1ec2a1cb2ca9', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery:5ce06819-1b05-4653-8da7-3e07aac235ed', 'ENQUEUED', 'job', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798195387539, 1798195387539, '1', NULL, NULL, NULL, 0, 'deliveries', NULL, NULL, NULL, NULL, NULL, 2, '1032#4', NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'gantry', '89e02cb0-0881-4efd-8f11-dae57abfa76c', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.alembic_version VALUES ('0004');
INSERT INTO public.answers VALUES ('5a394893-66e8-45e4-b619-2ca1cfbd9e73', false, '', 1798195344.5473974);
INSERT INTO public.answers VALUES ('036f3a5b-4905-45fc-8cd3-24c6635bfb44', false, '', 1798195366.903649);
INSERT INTO public.answers VALUES ('62599e88-5d6c-4d90-923d-71efcdca2621', false, '', 1798195380.5241752);
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/1', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/2', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/3', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/4', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/5', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/6', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/7', '\x');
INSERT INTO public.blobs VALUES ('04c472ce26e9', 'log/8', '\x');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'log/1', '\x');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'log/2', '\x');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'log/3', '\x');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'log/4', '\x67616e7472793a20546865206167656e742077617320746f6c6420746f2073746f702e0a');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'salvage/411538bfbc79.bundle', '\x7b0a20202276657273696f6e223a20312c0a2020226964223a2022343131353338626662633739222c0a202022736e617073686f74223a202236383031623538323037623136393538346539353239383138636461393934373030643938633430222c0a20202262617365223a202266376231303235383765393663356436396366356161326431663830386234333633613235323637222c0a202022737461676564223a206e756c6c2c0a202022636f6d6d697473223a205b5d2c0a20202273617665645f6174223a2022323032362d31322d32355431303a34323a35342e3639383830322b30303a3030222c0a202022726561736f6e223a202268616e6465645f6f766572222c0a2020226769745f646972223a20222f7661722f6c69622f67616e7472792f72756e732f3462623166323766333132342f676974222c0a202022776f726b5f74726565223a20222f7661722f6c69622f67616e7472792f72756e732f3462623166323766333132342f74726565222c0a2020226272616e6368223a20226f6e65222c0a20202272756e223a2022346262316632376633313234222c0a2020226368756e6b223a202274776f222c0a202022696e74656e74223a202274776f222c0a20202272656275696c74223a206e756c6c2c0a202022656e7472696573223a205b0a202020207b0a2020202020202270617468223a202274776f2e747874222c0a202020202020226368616e6765223a20226164646564222c0a20202020202022616c736f5f737461676564223a2066616c73652c0a20202020202022756e666974223a206e756c6c2c0a202020202020226d6f7665645f746f223a206e756c6c2c0a202020202020226469736d6973736564223a206e756c6c0a202020207d0a20205d0a7d0a0023207632206769742062756e646c650a2d63316434373163343065323061393132336439346362643231326636646662386332363037636232204f70656e2074686520776f726b0a3638303162353832303762313639353834653935323938313863646139393437303064393863343020726566732f67616e7472792f73616c766167652f3431313533386266626337390a0a5041434b0000000200000005950d789c958b4b0ec2201040f73d057b3765f80c24c6b8f3041e608019db588b41d4787b1b6fe0cb4bdeeaf5c6ac344443b42946827588c9e4621366b2ae04290c0124fa32dca9f1da9560d223b8801c7d76c5c72c8e088a963086648d37040e3c0ef4ec536dea446b6f1fb5bffc7a5c6aa665aa8f7e501a63d0d11904b51b37865c6fb7b977fe6b1aceeb8bdb2c3317f5aeedfa05e31641459314789cad8cb16e032110447bbe82deca0916b8052b8a22a5489f364ab1c0e2b3128385a1f0dfe71429523e2053be9937a3334b05c62ad6e85ca41c0359e3891402a2293eb18b5a79034ce24a9deb9049678b3aed0e280a1a4c0e36c50c1aca9a4bf40956852982a039b6d6e589eae8f7f7d8c6877cc4e0d13bbf1efed0e779e37e5b6aeb7cfdba2fa7f3d8665c52bb3c49bdef757006411ed41eb1d3cb790cfee75bd12a0bf1fa233fbccd7a9436465d008bd1607f8b976dd6cfa324f2c651c91428886fc92763d8aa08789c3331000205bdf4cc928cd22486b3764fe706b2191dd87be2e195e77bd5973aacf99c6c6860606662a2909f97aa979bc2f0b8b73e31ed406a4f80e4262b7ed605e15bffd56d4152515251c2f0e0d0e6894b1fad78d5e17ef4d5aa25de1b7d22933f43959494e7e3540200e0f93e9e36789c4b2acdcc29e102000875022b658001789ceb624c9f900e00057701ea15dc08776e42e6e0eb9a776d4c2e32ab12670f34');
INSERT INTO public.blobs VALUES ('4bb1f27f3124', 'salvage/411538bfbc79.patch', '\x64696666202d2d67697420612f74776f2e74787420622f74776f2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653063326233390a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f74776f2e7478740a4040202d302c30202b312040400a2b6275696c740a');
INSERT INTO public.checkpoints VALUES ('deliveries', 1798195341.6846912);
INSERT INTO public.events VALUES ('04c472ce26e9', 1, 1798195344.1394129, '{"type": "run_requested", "request": {"repository": "acme/shop", "subject": "github:1000#1", "base": "main", "branch": "rounding", "driver": "build", "chunks": [{"key": "b11fa8220e10", "title": "Round the total to cents", "brief": "", "link": null}, {"key": "59d5da620ff9", "title": "Explain rounding in the README", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1001, "repository_id": 1000, "number": 1, "html_url": "https://github.invalid/acme/shop", "page_key": "YU4k4lbJL7sKsUIfjxQk7KHoYdAOTbja"}}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 2, 1798195345.4487743, '{"type": "run_started", "worktree": "/var/lib/gantry/runs/04c472ce26e9/tree"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 3, 1798195347.0723495, '{"type": "branch_followed", "cause": "start", "commit": "e656401a7fad0e533faadace79208d6a37ae50a5", "exists": true, "built": {}, "merges": []}');
INSERT INTO public.events VALUES ('04c472ce26e9', 4, 1798195347.7779841, '{"type": "stage_started", "number": 1, "stage": "gate", "chunk": null, "unit": null, "tree": "a16d2c9173fea6e550a8ba86d101b09a484d808e"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 5, 1798195348.4599693, '{"type": "stage_ended", "number": 1, "ending": "ok", "seconds": 0.637, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 6, 1798195348.5159485, '{"type": "gate_passed", "tree": "a16d2c9173fea6e550a8ba86d101b09a484d808e", "gate": "8147421d0dde779c"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 7, 1798195348.5272367, '{"type": "health_checked", "passed": true}');
INSERT INTO public.events VALUES ('04c472ce26e9', 8, 1798195348.6882079, '{"type": "stage_started", "number": 2, "stage": "execute", "chunk": "b11fa8220e10", "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 9, 1798195348.9518135, '{"type": "stage_ended", "number": 2, "ending": "ok", "seconds": 0.065, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 10, 1798195349.1460567, '{"type": "stage_started", "number": 3, "stage": "gate", "chunk": "b11fa8220e10", "unit": null, "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 11, 1798195349.8275392, '{"type": "stage_ended", "number": 3, "ending": "ok", "seconds": 0.631, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 12, 1798195349.856829, '{"type": "gate_passed", "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb", "gate": "8147421d0dde779c"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 13, 1798195349.8666165, '{"type": "chunk_verified", "chunk": "b11fa8220e10", "tree": "ea07c66446bad86eea9ab2b3940a90c561230dbb", "replan": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 14, 1798195349.881962, '{"type": "chunk_committed", "chunk": "b11fa8220e10", "commit": "6cd11b64e8596bd81af063e9298ba90b61d78ee2"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 15, 1798195350.387564, '{"type": "pushed", "commit": "6cd11b64e8596bd81af063e9298ba90b61d78ee2"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 16, 1798195350.4183528, '{"type": "stage_started", "number": 4, "stage": "execute", "chunk": "59d5da620ff9", "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 17, 1798195350.7475488, '{"type": "stage_ended", "number": 4, "ending": "ok", "seconds": 0.137, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 18, 1798195351.0315785, '{"type": "stage_started", "number": 5, "stage": "gate", "chunk": "59d5da620ff9", "unit": null, "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 19, 1798195351.960849, '{"type": "stage_ended", "number": 5, "ending": "ok", "seconds": 0.889, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 20, 1798195351.9753833, '{"type": "gate_passed", "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3", "gate": "8147421d0dde779c"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 21, 1798195351.9849777, '{"type": "chunk_verified", "chunk": "59d5da620ff9", "tree": "8ef8ed781a61579a61adc645c03e89a90406aeb3", "replan": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 22, 1798195352.0611866, '{"type": "chunk_committed", "chunk": "59d5da620ff9", "commit": "cac3908048b1770c2b11cf808c4db2e18ead25d6"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 23, 1798195352.9943807, '{"type": "pushed", "commit": "cac3908048b1770c2b11cf808c4db2e18ead25d6"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 24, 1798195353.4181643, '{"type": "fold_started", "source": "main", "theirs": "29921ed695f16cdd1fd64f252ecae4ecc5d4ae30"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 25, 1798195354.0761824, '{"type": "stage_started", "number": 6, "stage": "resolve", "chunk": null, "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 26, 1798195354.4259095, '{"type": "stage_ended", "number": 6, "ending": "ok", "seconds": 0.16, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 27, 1798195355.611702, '{"type": "merge_committed", "commit": "650c91516ceb6e7c6b9da883a21f2d6ab390c8f3", "conflicts": ["pricing.py"], "counts": {"main": {"present": 0, "dropped": 2, "contested": 1}, "branch": {"present": 2, "dropped": 0, "contested": 0}}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 28, 1798195356.237048, '{"type": "fold_repaired", "step": "restore", "commit": "dd09e426c412c5e60ef1d008d6046588a520638d", "hunks": [{"key": "0626e3992c54", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 3, "patch": "@@ -1,6 +1,6 @@\n \"\"\"What an order costs.\"\"\"\n \n-TAX_RATE = 0.19\n+TAX_RATE = 0.21\n \n \n def subtotal(prices):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["df0eef42d1fc1c343a09a1bad3a06e5f6dce4515"], "other_patch": "", "other_commits": []}, {"key": "38eaef78013f", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 11, "patch": "@@ -8,7 +8,7 @@\n \n \n def shipping(weight):\n-    return 4 + weight\n+    return min(4 + weight, 20)\n \n \n def total(prices, weight):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["bad364b6245438a0378254d4a1ca7b4d20bbad70"], "other_patch": "", "other_commits": []}]}');
INSERT INTO public.events VALUES ('04c472ce26e9', 29, 1798195356.933478, '{"type": "stage_started", "number": 7, "stage": "adjudicate", "chunk": null, "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('04c472ce26e9', 30, 1798195357.0805738, '{"type": "stage_ended", "number": 7, "ending": "ok", "seconds": 0.112, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 31, 1798195357.40039, '{"type": "fold_repaired", "step": "adjudicate", "commit": "ff013524ecaf0e6a2cc0a43614563ba9b5243a60", "hunks": [{"key": "b2c3f9e7f904", "side": "main", "outcome": "reapplied", "path": "pricing.py", "line": 15, "patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return max(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 0)\n", "reason": "The other side changed the same place, and this change is not all there.", "commits": ["29921ed695f16cdd1fd64f252ecae4ecc5d4ae30"], "other_patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return round(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 2)\n", "other_commits": ["6cd11b64e8596bd81af063e9298ba90b61d78ee2"]}]}');
INSERT INTO public.events VALUES ('04c472ce26e9', 32, 1798195357.5163567, '{"type": "stage_started", "number": 8, "stage": "gate", "chunk": null, "unit": null, "tree": "071f90ba2cbaa0e10e3b407c563f99ca83472c5f"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 34, 1798195358.2785654, '{"type": "gate_passed", "tree": "071f90ba2cbaa0e10e3b407c563f99ca83472c5f", "gate": "8147421d0dde779c"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 33, 1798195358.260225, '{"type": "stage_ended", "number": 8, "ending": "ok", "seconds": 0.722, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('04c472ce26e9', 35, 1798195358.2897372, '{"source": "main", "theirs": "29921ed695f16cdd1fd64f252ecae4ecc5d4ae30", "merge": "650c91516ceb6e7c6b9da883a21f2d6ab390c8f3", "folded": [{"commit": "df0eef42d1fc1c343a09a1bad3a06e5f6dce4515", "subject": "Raise the tax rate"}, {"commit": "bad364b6245438a0378254d4a1ca7b4d20bbad70", "subject": "Cap the price of shipping"}, {"commit": "29921ed695f16cdd1fd64f252ecae4ecc5d4ae30", "subject": "Never charge a negative total"}], "conflicts": ["pricing.py"], "counts": {"main": {"present": 0, "dropped": 2, "contested": 1}, "branch": {"present": 2, "dropped": 0, "contested": 0}}, "hunks": [{"key": "0626e3992c54", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 3, "patch": "@@ -1,6 +1,6 @@\n \"\"\"What an order costs.\"\"\"\n \n-TAX_RATE = 0.19\n+TAX_RATE = 0.21\n \n \n def subtotal(prices):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["df0eef42d1fc1c343a09a1bad3a06e5f6dce4515"], "other_patch": "", "other_commits": []}, {"key": "38eaef78013f", "side": "main", "outcome": "restored", "path": "pricing.py", "line": 11, "patch": "@@ -8,7 +8,7 @@\n \n \n def shipping(weight):\n-    return 4 + weight\n+    return min(4 + weight, 20)\n \n \n def total(prices, weight):\n", "reason": "The change is missing, though the other side changed nothing here.", "commits": ["bad364b6245438a0378254d4a1ca7b4d20bbad70"], "other_patch": "", "other_commits": []}, {"key": "b2c3f9e7f904", "side": "main", "outcome": "reapplied", "path": "pricing.py", "line": 15, "patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return max(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 0)\n", "reason": "The other side changed the same place, and this change is not all there.", "commits": ["29921ed695f16cdd1fd64f252ecae4ecc5d4ae30"], "other_patch": "@@ -12,4 +12,4 @@\n \n \n def total(prices, weight):\n-    return subtotal(prices) * (1 + TAX_RATE) + shipping(weight)\n+    return round(subtotal(prices) * (1 + TAX_RATE) + shipping(weight), 2)\n", "other_commits": ["6cd11b64e8596bd81af063e9298ba90b61d78ee2"]}], "type": "merge_reconciled"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 36, 1798195358.7647555, '{"type": "pushed", "commit": "ff013524ecaf0e6a2cc0a43614563ba9b5243a60"}');
INSERT INTO public.events VALUES ('04c472ce26e9', 37, 1798195359.182482, '{"type": "run_finished"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 1, 1798195366.6832259, '{"type": "run_requested", "request": {"repository": "zenith/widgets", "subject": "github:1032#1", "base": "main", "branch": "one", "driver": "build", "chunks": [{"key": "aa835afda9a9", "title": "one", "brief": "", "link": null}, {"key": "8096093c2631", "title": "two", "brief": "", "link": null}, {"key": "0ae61ddc3895", "title": "three", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1033, "repository_id": 1032, "number": 1, "html_url": "https://github.invalid/zenith/widgets", "page_key": "6M4MntDXsAxzFe17R6WkgkGFQ09OVYyr"}}}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 2, 1798195367.7284184, '{"type": "run_started", "worktree": "/var/lib/gantry/runs/4bb1f27f3124/tree"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 3, 1798195370.745647, '{"type": "branch_followed", "cause": "start", "commit": "c1d471c40e20a9123d94cbd212f6dfb8c2607cb2", "exists": true, "built": {}, "merges": []}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 4, 1798195371.3241003, '{"type": "stage_started", "number": 1, "stage": "gate", "chunk": null, "unit": null, "tree": "e76e74b491b5e642041bc7dd9f2db692a289b8e3"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 5, 1798195371.4403212, '{"type": "stage_ended", "number": 1, "ending": "ok", "seconds": 0.054, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 6, 1798195371.4958477, '{"type": "gate_passed", "tree": "e76e74b491b5e642041bc7dd9f2db692a289b8e3", "gate": "100d7341bae5ef90"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 7, 1798195371.5399928, '{"type": "health_checked", "passed": true}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 8, 1798195371.7128174, '{"type": "stage_started", "number": 2, "stage": "execute", "chunk": "aa835afda9a9", "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 9, 1798195371.9179401, '{"type": "stage_ended", "number": 2, "ending": "ok", "seconds": 0.073, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 10, 1798195372.2033424, '{"type": "stage_started", "number": 3, "stage": "gate", "chunk": "aa835afda9a9", "unit": null, "tree": "02340e1755badb9a438aa072773f8ce5b10832ea"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 11, 1798195372.511341, '{"type": "stage_ended", "number": 3, "ending": "ok", "seconds": 0.17, "message": "", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 12, 1798195372.608726, '{"type": "gate_passed", "tree": "02340e1755badb9a438aa072773f8ce5b10832ea", "gate": "100d7341bae5ef90"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 13, 1798195372.6406796, '{"type": "chunk_verified", "chunk": "aa835afda9a9", "tree": "02340e1755badb9a438aa072773f8ce5b10832ea", "replan": null}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 14, 1798195372.7007482, '{"type": "chunk_committed", "chunk": "aa835afda9a9", "commit": "f7b102587e96c5d69cf5aa2d1f808b4363a25267"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 15, 1798195373.7676747, '{"type": "pushed", "commit": "f7b102587e96c5d69cf5aa2d1f808b4363a25267"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 16, 1798195373.8280263, '{"type": "stage_started", "number": 4, "stage": "execute", "chunk": "8096093c2631", "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 17, 1798195374.3654854, '{"type": "stage_ended", "number": 4, "ending": "stopped", "seconds": 0.408, "message": "The agent was told to stop.", "usage": {"usd": null, "input_tokens": 0, "output_tokens": 0}}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 18, 1798195374.880032, '{"type": "salvage_saved", "manifest": "411538bfbc79", "snapshot": "6801b58207b169584e9529818cda994700d98c40", "reason": "handed_over", "paths": ["two.txt"], "chunk": "8096093c2631"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 19, 1798195376.7976213, '{"type": "run_started", "worktree": "/var/lib/gantry/runs/4bb1f27f3124/tree"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 20, 1798195379.0341077, '{"type": "worktree_reset", "commit": "f7b102587e96c5d69cf5aa2d1f808b4363a25267"}');
INSERT INTO public.events VALUES ('4bb1f27f3124', 21, 1798195379.850603, '{"type": "stage_started", "number": 5, "stage": "execute", "chunk": "8096093c2631", "unit": null, "tree": null}');
INSERT INTO public.events VALUES ('584facac64f7', 1, 1798195380.4843578, '{"type": "run_requested", "request": {"repository": "zenith/widgets", "subject": "github:1032#2", "base": "main", "branch": "queued", "driver": "build", "chunks": [{"key": "5b6c4e98fdc6", "title": "queued", "brief": "", "link": null}], "goal": "", "glob": "", "options": {"agent": null, "sandbox": null, "config": {}}, "by": "writer", "context": {"installation": 1033, "repository_id": 1032, "number": 2, "html_url": "https://github.invalid/zenith/widgets", "page_key": "9NQlGVKZBQPfGF9gIQ8MiB2j5ngcgfez"}}}');
INSERT INTO public.guard_heads VALUES (1000, 1, 'ff013524ecaf0e6a2cc0a43614563ba9b5243a60');
INSERT INTO public.guard_heads VALUES (1032, 3, '8d07db9a68d1b223945e1757320b85dab308660e');
INSERT INTO public.guard_heads VALUES (1032, 2, 'daf1cb960ce032b83971345bf932488e6f6e7e11');
INSERT INTO public.guard_heads VALUES (1032, 4, 'c7e65a14f0fd175744b1a329fa5463fe66311b6c');
INSERT INTO public.guard_heads VALUES (1032, 1, 'f7b102587e96c5d69cf5aa2d1f808b4363a25267');
INSERT INTO public.guard_pushes VALUES (1032, 3, '8d07db9a68d1b223945e1757320b85dab308660e', 'b83ba96b80a686aabffbdcdd0c1dfb6e2e6027ca', 1798195381.8638403);
INSERT INTO public.reports VALUES ('github:1000#1', 1001, 1000, 1, 'ff013524ecaf0e6a2cc0a43614563ba9b5243a60', NULL);
INSERT INTO public.reports VALUES ('github:1032#1', 1033, 1032, 1, 'f7b102587e96c5d69cf5aa2d1f808b4363a25267', 1798195366.6412923);
INSERT INTO public.reports VALUES ('github:1032#2', 1033, 1032, 2, NULL, 1798195380.4435444);
INSERT INTO public.runs VALUES ('04c472ce26e9', 'acme/shop', 'github:1000#1', NULL, 'done', 1, 37, 1798195344.1394129, 1798195359.182482);
INSERT INTO public.runs VALUES ('4bb1f27f3124', 'zenith/widgets', 'github:1032#1', 'github:1032#1', 'running', 2, 21, 1798195366.6832259, 1798195379.850603);
INSERT INTO public.runs VALUES ('584facac64f7', 'zenith/widgets', 'github:1032#2', 'github:1032#2', 'queued', 0, 1, 1798195380.4843578, 1798195380.4843578);
INSERT INTO public.workers VALUES ('worker-580ddc05', 1);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (request);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT pk_blobs PRIMARY KEY (run, name);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT pk_checkpoints PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (run, seq);
ALTER TABLE ONLY public.guard_acceptances
    ADD CONSTRAINT pk_guard_acceptances PRIMARY KEY (repository, number, finding);
ALTER TABLE ONLY public.guard_heads
    ADD CONSTRAINT pk_guard_heads PRIMARY KEY (repository, number);
ALTER TABLE ONLY public.guard_pushes
    ADD CONSTRAINT pk_guard_pushes PRIMARY KEY (repository, number, old_head, new_head);
ALTER TABLE ONLY public.reports
    ADD CONSTRAINT pk_reports PRIMARY KEY (subject);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT pk_runs PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT uq_runs_active_subject UNIQUE (active_subject);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON dbos.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON dbos.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON dbos.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON dbos.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE INDEX ix_answers_at ON public.answers USING btree (at);
CREATE INDEX ix_reports_due ON public.reports USING btree (due);
CREATE INDEX ix_runs_repository ON public.runs USING btree (repository, created);
CREATE INDEX ix_runs_status ON public.runs USING btree (status, updated);
CREATE INDEX ix_runs_subject ON public.runs USING btree (subject, created);
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON dbos.notifications FOR EACH ROW EXECUTE FUNCTION dbos.notifications_function();
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT fk_blobs_run FOREIGN KEY (run) REFERENCES public.runs(id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_run FOREIGN KEY (run) REFERENCES public.runs(id);

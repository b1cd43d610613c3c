# An agent reaches whatever its worker can. So nothing may call a worker, and Gantry may call only
# DNS, its database and public addresses. Policies add up: allow more with one of your own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gantry}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    - ports: # PostgreSQL. Narrow this to your server's address.
        - {port: 5432, protocol: TCP}
    - to: # GitHub, the model's API and package registries.
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - {port: 443, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry-web
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: web}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: http, protocol: TCP}

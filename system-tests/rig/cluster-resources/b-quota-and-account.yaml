apiVersion: v1
kind: ResourceQuota
metadata:
  name: project-quota
  namespace: {{ namespace }}
spec:
  hard:
    limits.cpu: {{ projectQuotaCpu }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: default
  annotations:
    example.com/role: {{ project }}-{{ domain }}

# The operator's file (docs/agents.md). Two runs at these limits fit in a worker's 10 GiB.
limits:
  memory_mb: 3072
  tmp_mb: 512
# Recommended: name all that a stage may reach beside its model (docs/security.md).
# network:
#   allow: [pip, npm]

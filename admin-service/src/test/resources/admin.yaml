# The configuration of every Quarkus test in this module.
turboprop:
  kafka:
    partitions: 2
  admin:
    seedProjects: [flytesnacks]
    allowedHosts: [flyte.test]
    maxUploadSize: 32Mi

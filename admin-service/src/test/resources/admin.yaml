# The configuration of every Quarkus test in this module.
clusters:
  clusterConfigs: [{name: default}, {name: east}, {name: west}]
  labelClusterMap:
    east: [{id: east}]
    west: [{id: west}]
    either: [{id: east}, {id: west}]
turboprop:
  pools:
    outposts: {clusters: [east, west], reservedFor: [{project: roaming}]}
  admission:
    perRecursion: 70
    perEagerParent: 3
    clusters: [{name: west, limit: 2}]
    projects: [{project: two-at-once, limit: 2}, {project: one-at-once, limit: 1}]
  kafka:
    partitions: 2
  admin:
    seedProjects: [flytesnacks, roaming, two-at-once, one-at-once]
    allowedHosts: [flyte.test]
    maxUploadSize: 32Mi
    maxCatchUpTicks: 4

# A join in which a few partitions are eight times as large as the rest, and a summary of it.
settings:
  spark.executor.cores: 4
  spark.dynamicAllocation.enabled: true
  spark.shuffle.service.enabled: true
  spark.dynamicAllocation.maxExecutors: 30
  spark.speculation: true
cluster: {hosts: 20, racks: 2, cores: 16, startup: 2s, rackRead: 500ms, remoteRead: 1s}
datasets:
  - {name: orders, partitions: 300, time: 3s, jitter: 0.2, replicas: 3}
  - {name: customers, partitions: 40, time: 3s, jitter: 0.2, replicas: 3}
  - {name: joined, partitions: 400, size: 96, time: 4s, jitter: 0.2, skew: {share: 0.02, factor: 8}, shuffle: [orders, customers], join: true}
  - {name: regions, partitions: 20, size: 8, time: 1s, jitter: 0.2, shuffle: [joined]}
jobs:
  - {dataset: regions}

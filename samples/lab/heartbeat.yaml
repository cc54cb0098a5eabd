title: The heartbeat
about: >
  Most jobs take seconds and a few take minutes. A visibility timeout that covers the slowest
  makes every retry wait that long. With a heartbeat it only has to cover the time between beats.

messages: 5000
rate: 1/s
duration: p50=5s, p99=3m, max=9m
failure-rate: 3%

timeout: 10m
batch-size: 1
max-receive: 5
visibility: [15s, 30s, 1m, 2m, 5m, 10m, 15m]
heartbeat: [none, 10s, 20s, 1m]

title: A FIFO stall
about: >
  A poison message holds up its group until it is dead-lettered, which takes the visibility
  timeout times the receive limit. With no dead-letter queue, the group never moves again.

messages: 10000
rate: 5/s
groups: 50
duration: p50=200ms, p99=1s
poison-rate: 0.2%

timeout: 5s
batch-size: 1
visibility: [5s, 10s, 30s, 1m, 2m, 5m, 15m]
max-receive: [none, 2, 3, 5, 10]

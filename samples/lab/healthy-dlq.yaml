title: Healthy messages in the dead-letter queue
about: >
  One message in 200 is poison. A handler that returns an error for it fails its whole batch,
  and the batch tends to come back together. One that lists its failures loses only the poison.

messages: 10000
rate: 20/s
duration: p50=50ms, p99=300ms
poison-rate: 0.5%

timeout: 10s
visibility: 65s
batch-window: 5s
max-receive: 3
batch-size: [1, 2, 5, 10, 20, 50]
report-failures: [off, on]
show: [healthy-dlq, wasted]

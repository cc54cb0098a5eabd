title: The six-times rule under throttling
about: >
  Bursts meet a function with little reserved concurrency. The mapping receives more than can
  run, and holds each throttled batch until its visibility runs out, which spends a receive.
  A longer visibility timeout gives it more tries. Maximum concurrency removes the cause.

messages: 5000
rate: 1/s
burst: 100
duration: p50=3s, p99=8s, max=9s

timeout: 10s
batch-size: 1
max-receive: 2
reserved-concurrency: 5
visibility: 10s..90s:10s
max-concurrency: [none, 5, 10]
show: [healthy-dlq, throttles, p99]

# Runs sudokuq on a Redis primary with two replicas and three Sentinels. To see a failover, stop
# `redis-1`: jobs go on being accepted and judged.
#
# docker compose --file docker-compose.sentinel.yml up --build --scale worker=4

name: sudokuq-sentinel

x-redis: &redis
  image: redis:8
  restart: unless-stopped
  # At each failover, Sentinel rewrites the redis.conf of every server and Sentinel. So the file is
  # written from $CONFIG on the first start only, and is then kept on the volume. Otherwise a former
  # primary would restart as a primary.
  #
  # The image's own entry point is left out. It adds --loadmodule, which a rewrite would save in the
  # file, and Redis refuses to start with a module that is loaded twice.
  user: redis
  entrypoint:
    - sh
    - -c
    - test -f redis.conf || printf %s "$$CONFIG" > redis.conf; exec redis-server redis.conf "$$@"
    - sh

x-server: &server
  <<: *redis
  command: >-
    --appendonly yes --appendfsync always
    --maxmemory ${SUDOKUQ_REDIS_MEMORY:-2gb} --maxmemory-policy noeviction

x-replica: &replica
  <<: *server
  environment:
    CONFIG: replicaof 172.29.0.11 6379

x-sentinel: &sentinel
  <<: *redis
  command: [--sentinel]
  environment:
    CONFIG: |
      sentinel monitor main 172.29.0.11 6379 2
      sentinel down-after-milliseconds main 5000
      sentinel failover-timeout main 20000

x-environment: &environment
  SUDOKUQ_REDIS_URL: redis+sentinel://sentinel-1:26379,sentinel-2:26379,sentinel-3:26379/main
  SUDOKUQ_REPLICAS: auto

services:
  # Sentinels identify servers by IP address, so the servers have fixed addresses.
  redis-1: {<<: *server, volumes: [redis-1:/data], networks: {default: {ipv4_address: 172.29.0.11}}}
  redis-2: {<<: *replica, volumes: [redis-2:/data], networks: {default: {ipv4_address: 172.29.0.12}}}
  redis-3: {<<: *replica, volumes: [redis-3:/data], networks: {default: {ipv4_address: 172.29.0.13}}}
  sentinel-1: {<<: *sentinel, volumes: [sentinel-1:/data]}
  sentinel-2: {<<: *sentinel, volumes: [sentinel-2:/data]}
  sentinel-3: {<<: *sentinel, volumes: [sentinel-3:/data]}

  worker:
    extends: {file: docker-compose.yml, service: worker}
    environment: *environment
    depends_on: !override [sentinel-1, sentinel-2, sentinel-3]

  gateway:
    extends: {file: docker-compose.yml, service: gateway}
    environment: *environment
    depends_on: !override [sentinel-1, sentinel-2, sentinel-3]

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.0.0/24, ip_range: 172.29.0.128/25}

volumes: {redis-1: , redis-2: , redis-3: , sentinel-1: , sentinel-2: , sentinel-3: }

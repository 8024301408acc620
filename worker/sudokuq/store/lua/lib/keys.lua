-- The names of all keys and queues.
--
-- A script works on one partition: the keys that share one prefix. It is given a single key,
-- PREFIXnothing, which never exists, and takes the prefix from that.
--
-- An entry that ends in a colon is completed with the part in capitals in its comment, as in
-- `keys.record .. name`. A job's NAME is TENANT/ID, or just its ID for the default tenant. Stored
-- data depends on the strings on the right, so they never change, even where the code has a
-- better word.

local prefix = string.sub(KEYS[1], 1, -#'nothing' - 1)

local keys = {
  prefix = prefix,
  nothing = KEYS[1],

  -- Jobs
  record = prefix .. 'job:', -- NAME: string, the job's record as JSON; expires once the job ends
  chunks = prefix .. 'chunks:', -- NAME: hash, an open batch's boards: first index -> JSON list
  rows = prefix .. 'rows:', -- NAME: zset, chunks of results, scored by the index after their last
  callers = prefix .. 'callers:', -- NAME: list, the requests of Celery callers who await a reply
  notifications = prefix .. 'news:', -- NAME: channel, for when the job ends or gains rows
  webhooks = prefix .. 'webhooks:', -- TENANT: zset, its ended jobs, by when each webhook is due
  upload = prefix .. 'upload:', -- RANDOM: hash, the chunks of a batch that is being submitted

  -- Tasks
  tasks = prefix .. 'tasks:', -- SUBQUEUE: hash, task ID -> JSON, and a batch's count of `boards`
  subqueue = prefix .. 'line:', -- SUBQUEUE: list, the IDs of its waiting tasks
  task_jobs = prefix .. 'task-jobs:', -- TASK: list, the names of the task's single jobs
  lease = prefix .. 'lease:', -- TOKEN: string, the ID of the task that a worker holds
  mailbox = prefix .. 'mailbox:', -- TOKEN: list, a task for a parked process (handoff.lua)
  signal = prefix .. 'signal:', -- TASK: list, for a moment after a handed task ends
  timers = prefix .. 'timers', -- zset, tasks that run or back off, scored by when that ends
  stalled = prefix .. 'stalled', -- zset, tasks that wait for memory, scored by their next check

  -- Fair scheduling (scheduler.lua). A POOL is the workers of one queue, or those of both.
  tenants = prefix .. 'turns:', -- POOL:QUEUE: zset, tenants with waiting tasks, by worker time used
  subqueues = prefix .. 'lines:', -- TENANT/QUEUE: zset, its subqueues, by when each is next due
  batch_ages = prefix .. 'ages:', -- TENANT/QUEUE: zset, its batches' subqueues, oldest first

  -- The whole service
  totals = prefix .. 'totals', -- hash, all counters (totals.lua)
  confirmed = prefix .. 'confirmed:', -- SUDOKUQ_REPLICAS: string, see store/replicas.py
  webhooks_paused = prefix .. 'webhooks-paused:', -- TENANT: string, see store/webhooks.py
  workers = prefix .. 'workers', -- hash, a worker's name -> its last heartbeat, as JSON
  dead_letters = prefix .. 'set-aside', -- list, the latest things that could not be read

  -- The two queues, and the inbox of Celery callers' messages. Each has messages that wake workers.
  CHECKS = 'sudokuq',
  BULK = 'sudokuq.bulk',
  INBOX = 'inbox',
  messages = prefix .. 'messages:', -- QUEUE: list, see messages.lua

  DEFAULT_TENANT = 'default',
}
-- Keys that only one module uses are named there: inbox, listing, holdings, and others.

-- The order matters: the scheduler serves a tenant's rule checks first.
keys.QUEUES = {keys.CHECKS, keys.BULK}
keys.is_single_redis = prefix == 'sudokuq:'
-- A Cluster's partitions hold the jobs, and its coordinator ({hub}) holds the Celery queues.
keys.is_cluster_partition = not keys.is_single_redis and prefix ~= 'sudokuq:{hub}:'

function keys.tenant_of(name)
  return string.match(name, '^(.*)/') or keys.DEFAULT_TENANT
end

return keys

-- Accept one tenant's jobs. Each is accepted or refused on its own.
--
-- Arguments, where each list has one element for each job
--   tenant                     the jobs' tenant
--   names, queues              each job's name, and its Celery queue
--   weights                    how much of a task each single job takes up
--   priorities                 each job's priority, or false for normal; left out if all are
--   sizes                      the bytes of each single job and its ref
--   stream                     true if the producer is submitting job after job without waiting for
--                              any, so that its jobs should gather in tasks
--   batches                    false for a single job; for a batch, its number of `boards`, its
--                              size in `bytes`, the boards in each of its `chunks`, and the ID of
--                              its `upload`
--   queue_limit, tenant_limit  on a single Redis, the limits on open boards
--   held, memory_limits        see lib/holdings.lua
--   refusals                   on a Cluster, the limit that the coordinator found each job to
--                              exceed, or false; left out if there are none
--   ARGV[2] and after          the end of each job's record as JSON; the script adds the start
-- Reply
--   The time in Unix milliseconds, and a list with one of these for each job:
--   'new'              it is accepted
--   a record's text    the same job was accepted earlier
--   'upload'           the batch fits: upload its boards, and call again
--   'conflict'         its ID belongs to a different job
--   'tenant', 'queue'  it would exceed that limit
--   'memory', 'size'   Redis has no memory for it now, or never could have
--   'tenant_memory', 'tenant_size'  the same, under the tenant's `memory_limit`
--   Last come the name and task ID of a job that was handed off (lib/handoff.lua), or false.

local admission = require('admission')
local script = require('script')

return script.run(function()
  local replies = admission.admit()
  return {script.now, replies, admission.handed}
end)

-- Give back the task of a worker that will not finish it, without waiting for its lease to end.
--
-- Arguments
--   token   the worker's lease token
--   reason  why the task failed; left out if it is not at fault, as when Redis was unavailable
--   lease   the length of a lease in milliseconds, which is the most that the tenant is charged
-- Reply
--   The task's ID, or nil if the token holds no task.

local leases = require('leases')
local recovery = require('recovery')
local scheduler = require('scheduler')
local script = require('script')

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local task = leases.task_of(args.token)
  if not task then return nil end
  -- A failed task's time still counts against its tenant in fair scheduling.
  if args.reason then scheduler.charge_lease(task, args.lease) end
  recovery.retry(task, args.reason, 'after_backoff')
  return task.id
end)

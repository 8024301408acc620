-- Extend the lease of a worker that is still making progress on its task.
--
-- Arguments
--   token  the lease token
--   lease  how many milliseconds from now the lease is to last
-- Reply
--   nil.

local keys = require('keys')
local leases = require('leases')
local script = require('script')
local tasks = require('tasks')

local args = script.args

return script.run(function()
  script.allow_writes_when_full()
  local task = leases.task_of(args.token)
  if not task then return end
  tasks.set_timer(task, args.lease)
  redis.call('PEXPIRE', keys.lease .. args.token, args.lease)
end)

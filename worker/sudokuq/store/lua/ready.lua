-- Check whether one more rule check could be accepted, from a tenant that holds nothing yet. The
-- script writes to a counter, so that it fails wherever a real submission would, as on a replica.
--
-- Arguments
--   queue_limit  the limit on open boards in a queue
-- Reply
--   nil if the job could be accepted, or else the cause: 'queue' or 'memory'. If it could, but
--   tenants that hold much are being refused, 'queue_nearly' or 'memory_nearly'.

local holdings = require('holdings')
local keys = require('keys')
local limits = require('limits')
local memory = require('memory')
local script = require('script')
local totals = require('totals')

return script.run(function()
  totals.add('writes', 1)
  local exceeded = limits.exceeded_by(limits.capacity(), keys.CHECKS, 1)
  if exceeded then return exceeded end
  local bytes = holdings.RECORD_BYTES
  if not memory.fits(bytes, memory.NEW_CHECKS, memory.spare_for_jobs(0, 0, bytes)) then
    return 'memory'
  end
  if not memory.fits(bytes, memory.NEW_BULK_JOBS) then return 'memory_nearly' end
  for _, queue in ipairs(keys.QUEUES) do
    if totals.get('boards:' .. queue) >= script.args.queue_limit then return 'queue_nearly' end
  end
end)

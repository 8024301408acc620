-- Check whether one more rule check could be accepted. The script writes to a counter, so that it
-- fails wherever a real submission would, as on a replica or a full Redis.
--
-- Arguments
--   queue_limit  the limit on open boards in a queue
-- Reply
--   nil if the job could be accepted, or else the cause: 'queue' or 'memory'.

local keys = require('keys')
local limits = require('limits')
local memory = require('memory')
local script = require('script')
local totals = require('totals')

return script.run(function()
  totals.add('writes', 1)
  local exceeded = limits.exceeded_by(limits.capacity(), keys.CHECKS, 1)
  if exceeded then return exceeded end
  -- New rule checks may fill a fixed share of `maxmemory`. The reservation ends with this script.
  if not memory.reserve(memory.RECORD_BYTES, memory.NEW_CHECKS) then return 'memory' end
end)

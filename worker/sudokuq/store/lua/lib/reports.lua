-- The report of a Cluster's partition, which its caller passes on to the coordinator.
--
-- A script cannot reach the coordinator's keys, since they are in another slot. So it returns the
-- partition's backlog as JSON, with these fields:
--
--   partition  the partition's prefix
--   at         the time in microseconds, as text, by which reports are put in order
--   counters   each tenant's `waiting:QUEUE` (tasks) and `boards:QUEUE` (open boards), if above 0
--   charged    the milliseconds of a worker's time that this script has charged to a tenant, if any

local keys = require('keys')
local script = require('script')
local totals = require('totals')

-- A hash with a copy of just those counters, so that idle tenants add nothing to a report's cost.
local BACKLOG = keys.prefix .. 'backlog'

local reports = {}
local charged

function reports.note_charge(task, time)
  charged = {tenant = task.tenant, queue = task.queue, pool = task.pool, time = time}
end

local function update_backlog()
  for counter in pairs(totals.changes) do
    local kind = string.match(counter, '^tenant:[^:]*:(%l+):')
    if kind == 'waiting' or kind == 'boards' then
      local amount = totals.get(counter)
      if amount > 0 then
        redis.call('HSET', BACKLOG, counter, amount)
      else
        redis.call('HDEL', BACKLOG, counter)
      end
    end
  end
end

script.on_exit(function()
  update_backlog()
  local fields, counters = redis.call('HGETALL', BACKLOG), {}
  for i = 1, #fields, 2 do counters[fields[i]] = tonumber(fields[i + 1]) end
  local at = script.digits(script.now_in_microseconds)
  script.report =
    cjson.encode({partition = keys.prefix, at = at, counters = counters, charged = charged})
end)

return reports

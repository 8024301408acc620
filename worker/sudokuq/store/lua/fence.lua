-- Prepare for a WAIT command: write something, and count the replicas that must confirm it.
--
-- WAIT returns once replicas have this connection's latest write, and with it everything before.
-- Any replica may be the one that is promoted, so all that are in sync must confirm. And a replica
-- that has just disconnected may already have been promoted, while this server still acts as the
-- primary. So it is counted for a while longer, until the other replicas would have been pointed at
-- it too, which takes Sentinel about a second.
--
-- Arguments
--   None.
-- Reply
--   The number of replicas to wait for, which is 0 if the server does not allow INFO.

local script = require('script')
local totals = require('totals')

local MAX_LAG_SECONDS = 2
local COUNTED_AFTER_LEAVING_MS = 2000

-- Returns the number of replicas that are in sync, or nil if INFO is not allowed.
local function count_replicas_in_sync()
  local info, in_sync = redis.pcall('INFO', 'replication'), 0
  if type(info) ~= 'string' then return nil end
  for lag in string.gmatch(info, 'state=online,offset=%d+,lag=(%d+)') do
    if tonumber(lag) <= MAX_LAG_SECONDS then in_sync = in_sync + 1 end
  end
  return in_sync
end

return script.run(function()
  script.allow_writes_when_full()
  totals.add('writes', 1)
  local in_sync = count_replicas_in_sync()
  if not in_sync then return 0 end

  local counted, left_at = totals.get('replicas'), totals.get('replica_left_at')
  if in_sync >= counted or (left_at > 0 and script.now > left_at + COUNTED_AFTER_LEAVING_MS) then
    totals.add('replicas', in_sync - counted)
    totals.add('replica_left_at', -left_at)
    return in_sync
  end
  if left_at == 0 then totals.add('replica_left_at', script.now) end
  return counted
end)

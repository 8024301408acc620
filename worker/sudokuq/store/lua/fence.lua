-- Write something, so that a WAIT on this connection covers all that the server has stored so far.
--
-- It also keeps the count of replicas that must confirm a write. A replica that has just
-- disconnected may already have been promoted, while this server still acts as the primary. So it
-- stays in the count for a while longer, until the failover would have become known.
--
-- Arguments
--   replicas  how many replicas the server has now; left out if the count is not to be updated
-- Reply
--   The number of replicas that must confirm.

local script = require('script')
local totals = require('totals')

local COUNTED_AFTER_LEAVING_MS = 2000

local function update_count(replicas)
  local counted, left_at = totals.get('replicas'), totals.get('replica_left_at')
  -- `left_at` lies in the future if Redis's clock has been set back.
  local left_long_ago = left_at > 0 and math.abs(script.now - left_at) > COUNTED_AFTER_LEAVING_MS
  if replicas >= counted or left_long_ago then
    totals.add('replicas', replicas - counted)
    totals.add('replica_left_at', -left_at)
  elseif left_at == 0 then
    totals.add('replica_left_at', script.now)
  end
end

return script.run(function()
  script.allow_writes_when_full()
  totals.add('writes', 1)
  if script.args.replicas then update_count(script.args.replicas) end
  return totals.get('replicas')
end)

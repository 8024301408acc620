-- Write, so that WAIT covers all that came before, and return how many replicas it should wait for.
--
-- Any replica may be the one that is promoted, so all that are in step must confirm. And one that
-- has just left may have been promoted, while this server still takes itself for the primary. So it
-- counts on until the others would have been turned over to it, which takes Sentinel a second.

local LONGEST_LAG, COUNTS_ON = 2, 2000

write_even_when_full()
count('writes', 1)
local info, in_step = redis.pcall('INFO', 'replication'), 0
if type(info) ~= 'string' then return 0 end
for lag in string.gmatch(info, 'state=online,offset=%d+,lag=(%d+)') do
  if tonumber(lag) <= LONGEST_LAG then in_step = in_step + 1 end
end

local left_at = total('replica_left_at')
if in_step >= total('replicas') or left_at > 0 and now > left_at + COUNTS_ON then
  count('replicas', in_step - total('replicas'))
  count('replica_left_at', -left_at)
elseif left_at == 0 then
  count('replica_left_at', now)
end
return total('replicas')

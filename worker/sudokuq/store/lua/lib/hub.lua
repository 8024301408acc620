-- The hub of a Cluster. It has no jobs, but it counts the backlog under the same names as a
-- partition does, and so turns.lua, limits.lua and messages.lua serve it too. Its lines are partitions.
--
--   shares        hash    a partition's prefix, or a reservation -> its part of those counts, as JSON
--   reservations  zset    scored by when they end
--   turn:TOKEN    string  the partition in which a worker was last told to claim
--   swept         string  exists until the partitions are due their next sweep
--
-- After ARGV[1] come reports, as reports.lua makes them.

local LONGEST_DELAY = 1000 -- A report that seems older still is from a primary with a slower clock.

local function load_share(owner)
  return cjson.decode(call('HGET', key('shares'), owner) or '{"at":"","heard":0,"counters":{}}')
end

local function recount(owner, counter, old, new)
  local tenant, kind, queue = string.match(counter, '^tenant:([^:]*):(%l+):(.*)')
  count_for(tenant, kind .. ':' .. queue, new - old)
  if kind == 'waiting' then
    local line = {tenant = tenant, queue = queue, line = owner}
    if new == 0 then leave_turns(line) elseif old == 0 then join_turns(line) end
  end
end

local function replace_counters(owner, old, new)
  for counter, amount in pairs(old) do
    if not new[counter] then recount(owner, counter, amount, 0) end
  end
  for counter, amount in pairs(new) do
    if amount ~= old[counter] then recount(owner, counter, old[counter] or 0, amount) end
  end
end

local function save_share(owner, share)
  call('HSET', key('shares'), owner, cjson.encode(share))
end

local function hear_reports()
  for i = 2, #ARGV do
    local report = cjson.decode(ARGV[i])
    local partition, share, used = report.partition, load_share(report.partition), report.charged
    if report.at > share.at or now > share.heard + LONGEST_DELAY then
      replace_counters(partition, share.counters, report.counters)
      save_share(partition, {at = report.at, heard = now, counters = report.counters})
    end
    if used and report.at ~= share.at then
      charge_time({tenant = used.tenant, queue = used.queue, pool = used.pool, line = partition}, used.time)
    end
  end
end

local function end_reservation(id)
  if call('ZREM', key('reservations'), id) == 0 then return end
  replace_counters(id, load_share(id).counters, {})
  call('HDEL', key('shares'), id)
end

local function end_overdue_reservations()
  for _, id in ipairs(call('ZRANGEBYSCORE', key('reservations'), '-inf', now)) do end_reservation(id) end
end

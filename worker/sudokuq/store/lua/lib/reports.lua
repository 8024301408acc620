-- What a partition of a Cluster does when a script ends, since the hub is out of its reach.

-- The report has each tenant's counts of waiting tasks and of boards. They are kept apart from the
-- totals, and only while above 0, so that a report costs little however many tenants there are.
local function report()
  local backlog, counters = key('backlog'), {}
  for counter in pairs(changes) do
    local kind = string.match(counter, '^tenant:[^:]*:(%l+):')
    if kind == 'waiting' or kind == 'boards' then
      local amount = total(counter)
      if amount > 0 then call('HSET', backlog, counter, amount) else call('HDEL', backlog, counter) end
    end
  end
  local flat = call('HGETALL', backlog)
  for i = 1, #flat, 2 do counters[flat[i]] = tonumber(flat[i + 1]) end
  local at = clock[1] .. string.format('%06d', clock[2])
  return cjson.encode({partition = PREFIX, at = at, counters = counters, charged = charged})
end

-- News would cross the Cluster's bus to each replica, so it is sent only where someone listens.
local function spread_news()
  local listeners = news[1] and redis.pcall('PUBSUB', 'SHARDNUMSUB', unpack(news)) or {}
  for i = 1, #listeners, 2 do
    if listeners[i + 1] > 0 then redis.pcall('SPUBLISH', listeners[i], '') end
  end
end

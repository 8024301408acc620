-- Returns the totals, each queue's length and oldest age, the live workers and what was set aside.

-- Recovered parcels have places below 0 and wait in front, but need not be the oldest.
local function oldest_age(queue)
  local age = 0
  for _, from in ipairs({'-inf', 0}) do
    local id = call('ZRANGEBYSCORE', key('waiting', queue), from, '+inf', 'LIMIT', 0, 1)[1]
    local parcel = id and load_parcel(id)
    if parcel then age = math.max(age, now - parcel.submitted) end
  end
  return age
end

-- kombu keeps a Celery caller's messages of lower priority in lists of their own.
local function length(queue)
  local messages = call('LLEN', queue)
  for _, priority in ipairs({3, 6, 9}) do
    messages = messages + call('LLEN', queue .. '\6\22' .. priority)
  end
  return messages
end

local queues, workers = {}, {}
for i, queue in ipairs({QUEUE, BULK_QUEUE}) do
  queues[i] = {queue, length(queue), oldest_age(queue)}
end
for _, text in ipairs(call('HVALS', WORKERS)) do
  if cjson.decode(text).alive_until >= now then table.insert(workers, text) end
end
return {call('HGETALL', TOTALS), queues, workers, call('LRANGE', SET_ASIDE, 0, -1), BUCKETS}

-- Returns the totals, each queue's length and its tenants' oldest ages, the number of stalled
-- tasks, the live workers, what was set aside, the histogram's buckets, and the webhooks owed.

local function oldest_age(tenant, queue)
  local line = jobs_line(tenant, queue)
  local first_task = call('LINDEX', key('line', line), 0)
  local first_batch = call('ZRANGE', key('ages', line), 0, 0, 'WITHSCORES')[2]
  local first_job = first_task and load_task(first_task).submitted
  return now - math.min(first_job or now, tonumber(first_batch or now))
end

-- kombu keeps a Celery caller's messages of lower priority in lists of their own.
local function length(queue)
  local messages = call('LLEN', list_of(queue))
  for _, priority in ipairs({3, 6, 9}) do
    messages = messages + call('LLEN', list_of(queue) .. '\6\22' .. priority)
  end
  return messages
end

local queues, workers, webhooks = {}, {}, {}
for i, queue in ipairs(QUEUES) do
  local ages = {{DEFAULT_TENANT, oldest_parcel_age(queue)}}
  for _, tenant in ipairs(call('ZRANGE', turns(BOTH, queue), 0, -1)) do
    table.insert(ages, {tenant, oldest_age(tenant, queue)})
  end
  queues[i] = {queue, length(queue), ages}
end
for _, text in ipairs(call('HVALS', key('workers'))) do
  if cjson.decode(text).alive_until >= now then table.insert(workers, text) end
end
for _, tenant in ipairs(call('HKEYS', key('webhooks'))) do
  local owed, cause = key('webhooks', tenant), call('HGET', key('webhooks'), tenant)
  local overdue = now - (call('ZRANGE', owed, 0, 0, 'WITHSCORES')[2] or now)
  table.insert(webhooks, {tenant, call('ZCARD', owed), overdue, cause})
end
return {
  call('HGETALL', TOTALS), queues, call('ZCARD', key('stalled')), workers,
  call('LRANGE', key('set-aside'), 0, -1), BUCKETS, webhooks,
}

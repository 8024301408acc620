-- What `list_jobs` can find. An entry for each job would slow the queue, so single
-- jobs that were accepted together share one, and only the latest are kept.
--
--   recent:TENANT  zset  "COUNT NAME NAME ...", scored by the first one's position
--   listed:TENANT  zset  the name of each batch and failed job, scored by its position
--
-- A job's *position* is the microsecond of its acceptance, plus its index among those accepted with
-- it. COUNT is how many single jobs the tenant had by then. Readers pass over what has expired.

local LATEST, TRIM_EVERY = 1000, 64
local SAMPLED = 3 -- So at most about a third of `listed` has expired.
local FIRST_POSITION = tonumber(clock[1]) * 1000000 + tonumber(clock[2])

local kept_until = {} -- By tenant: when the jobs that this script has ended will expire.

local function list_recent(tenant, names)
  local recent, so_far = key('recent', tenant), call('HINCRBY', TOTALS, of_tenant(tenant, 'recent'), #names)
  call('ZADD', recent, digits(FIRST_POSITION), so_far .. ' ' .. table.concat(names, ' '))
  call('PERSIST', recent)
  if so_far % TRIM_EVERY >= #names then return end
  while math.abs(so_far - string.match(call('ZRANGE', recent, 0, 0)[1], '%d+')) >= LATEST do
    call('ZREMRANGEBYRANK', recent, 0, 0)
  end
end

local function list_for_good(name, position)
  local listed = key('listed', tenant_of(name))
  for _, other in ipairs(call('ZRANDMEMBER', listed, SAMPLED)) do
    if call('EXISTS', key('job', other)) == 0 then call('ZREM', listed, other) end
  end
  call('ZADD', listed, 'GT', digits(position), name)
  call('PERSIST', listed)
end

-- Takes a job out of `recent`, and returns its position. A dash keeps the others in theirs.
local function take_from_recent(name, submitted)
  local recent, from = key('recent', tenant_of(name)), submitted * 1000
  local found = call('ZRANGEBYSCORE', recent, digits(from), digits(from + 999), 'WITHSCORES')
  for i = 1, #found, 2 do
    local entry, first = found[i], found[i + 1]
    local start, stop = string.find(entry .. ' ', ' ' .. name .. ' ', 1, true)
    if start then
      local before = string.sub(entry, 1, start)
      local rest = before .. '-' .. string.sub(entry, stop)
      if not string.find(rest, '^%d+[ -]*$') then call('ZADD', recent, first, rest) end
      call('ZREM', recent, entry)
      return first + select(2, string.gsub(before, ' ', '')) - 1
    end
  end
  return from
end

local function list_as_failed(name, submitted)
  list_for_good(name, take_from_recent(name, submitted))
end

-- An open job has no expiry. So the lists have one only while their tenant has no open job.
local function let_lists_expire()
  for tenant, expires in pairs(kept_until) do
    local counter = of_tenant(tenant, 'kept_until')
    local earlier = total(counter)
    count(counter, math.max(expires - earlier, 0))
    if total(of_tenant(tenant, 'boards:' .. CHECKS)) + total(of_tenant(tenant, 'boards:' .. BULK)) <= 0 then
      call('PEXPIREAT', key('recent', tenant), digits(math.max(expires, earlier)))
      call('PEXPIREAT', key('listed', tenant), digits(math.max(expires, earlier)))
    end
  end
end

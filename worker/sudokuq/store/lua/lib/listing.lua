-- The two sorted sets from which `list_jobs` reads a tenant's jobs.
--
--   recent:TENANT  "COUNT NAME NAME ...": single jobs that were accepted together
--   listed:TENANT  the name of each batch and of each failed job
--
-- An entry for each single job would slow the queue, so those share entries, and only the latest
-- are kept. COUNT is the tenant's running total of single jobs, including those of the entry. An
-- entry can be trimmed once the total has grown by RECENT_JOBS_KEPT since it was added.
--
-- An entry's score is the position of its first job: the microsecond of the job's acceptance, plus
-- its index among the jobs accepted with it. Readers skip the jobs that have expired.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local RECENT, LISTED = keys.prefix .. 'recent:', keys.prefix .. 'listed:'
local RECENT_JOBS_KEPT, JOBS_BETWEEN_TRIMS = 1000, 64
-- Each addition to `listed` picks this many entries at random, and removes those whose jobs have
-- expired. With 3, removals keep pace with additions once a third of the entries are of such jobs.
local SAMPLE_SIZE = 3

local listing = {}
local expiries = {} -- For each tenant, when the jobs that this script has ended will expire.

-- Adds single jobs that were accepted together to `recent`.
function listing.add_recent(tenant, names)
  local recent = RECENT .. tenant
  local count = totals.increment(totals.of_tenant(tenant, 'recent'), #names)
  local entry = script.digits(count) .. ' ' .. table.concat(names, ' ')
  redis.call('ZADD', recent, script.digits(script.now_in_microseconds), entry)
  redis.call('PERSIST', recent)

  local is_time_to_trim = count % JOBS_BETWEEN_TRIMS < #names
  while is_time_to_trim do
    local oldest_count = string.match(redis.call('ZRANGE', recent, 0, 0)[1], '%d+')
    if math.abs(count - oldest_count) < RECENT_JOBS_KEPT then return end
    redis.call('ZREMRANGEBYRANK', recent, 0, 0)
  end
end

-- Adds a job to `listed`, where it stays for as long as its record does.
function listing.add(name, position)
  local listed = LISTED .. keys.tenant_of(name)
  for _, other in ipairs(redis.call('ZRANDMEMBER', listed, SAMPLE_SIZE)) do
    if redis.call('EXISTS', keys.record .. other) == 0 then redis.call('ZREM', listed, other) end
  end
  redis.call('ZADD', listed, 'GT', script.digits(position), name)
  redis.call('PERSIST', listed)
end

-- Removes a job from `recent`, and returns its position. A dash replaces its name in the entry, so
-- that the other jobs keep their positions. `submitted` is the millisecond of its acceptance.
local function remove_from_recent(name, submitted)
  local recent, earliest = RECENT .. keys.tenant_of(name), submitted * 1000
  local min, max = script.digits(earliest), script.digits(earliest + 999)
  local found = redis.call('ZRANGEBYSCORE', recent, min, max, 'WITHSCORES')
  for i = 1, #found, 2 do
    local entry, score = found[i], found[i + 1]
    local start, stop = string.find(entry .. ' ', ' ' .. name .. ' ', 1, true)
    if start then
      local before = string.sub(entry, 1, start)
      local new_entry = before .. '-' .. string.sub(entry, stop)
      local has_only_dashes = string.find(new_entry, '^%d+[ -]*$')
      if not has_only_dashes then redis.call('ZADD', recent, score, new_entry) end
      redis.call('ZREM', recent, entry)
      local _, words_before = string.gsub(before, ' ', '')
      return score + words_before - 1
    end
  end
  return earliest
end

-- Moves a single job that has failed from `recent` to `listed`.
function listing.add_failed(name, submitted)
  listing.add(name, remove_from_recent(name, submitted))
end

function listing.remove(name, submitted)
  redis.call('ZREM', LISTED .. keys.tenant_of(name), name)
  remove_from_recent(name, submitted)
end

-- Notes that the tenant's sets must be kept until `expires`, for a job that has just ended.
function listing.keep_until(tenant, expires)
  expiries[tenant] = expires
end

-- An open job never expires, so a tenant's sets get an expiry only while it has no open job.
script.on_exit(function()
  for tenant, expires in pairs(expiries) do
    local counter = totals.of_tenant(tenant, 'kept_until')
    local previous = totals.get(counter)
    local latest = math.max(expires, previous)
    totals.add(counter, latest - previous)
    if totals.open_boards(tenant) <= 0 then
      redis.call('PEXPIREAT', RECENT .. tenant, script.digits(latest))
      redis.call('PEXPIREAT', LISTED .. tenant, script.digits(latest))
    end
  end
end)

return listing

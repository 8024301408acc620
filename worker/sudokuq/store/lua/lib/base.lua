-- The key layout, and what every script starts with. docs/architecture.md explains the words.
--
-- After a partition's prefix, which on a single Redis is `sudokuq:`, the keys are:
--
--   job:NAME            string   a job's record, as JSON; expires once the job has ended
--   chunks:NAME         hash     an open batch's boards: first index -> JSON list
--   rows:NAME           zset     a batch's chunks of results, scored by the index after their last
--   callers:NAME        list     messages of Celery callers who are owed a reply
--   news:NAME           channel  told when the job ends, or a batch gains rows
--   upload:RANDOM       hash     the chunks of a batch on its way in; expires if abandoned
--
--   turns:POOL:QUEUE    zset     tenants with waiting tasks, scored by their clocks
--   lines:TENANT/QUEUE  zset     that tenant's lines with waiting tasks, scored by their next turn
--   ages:TENANT/QUEUE   zset     those of them that are batches, scored by when they were accepted
--   line:LINE           list     the IDs of a line's waiting tasks
--   tasks:LINE          hash     all tasks of a line: ID -> JSON; for a batch also `boards`
--   task-jobs:TASK      list     the names of a task's single jobs
--   lease:TOKEN         string   the ID of the task that a worker holds
--   timers              zset     running and resting tasks, scored by when the sweeper must act
--   stalled             zset     tasks whose results found no room, scored by when to look again
--   favoured            hash     the `line` of the batch that may use more memory, and when it last `grew`
--
--   totals              hash     counters, of the deployment and, as tenant:TENANT:..., of each
--   backlog             hash     on a Cluster, those of the totals that the hub is told of
--   confirmed:N         string   the time up to which N replicas have confirmed everything
--   workers             hash     name -> last heartbeat, as JSON
--   set-aside           list     the latest messages and records that could not be read
--
-- A job's NAME is TENANT/ID, or just its ID for the default tenant. The two Celery queues are lists
-- under their own names, pushed on the left and taken from the right. On a Cluster they, and
-- `workers`, have the hub's prefix. hub.lua, listing.lua and webhooks.lua list keys of their own.
--
-- KEYS[1] is `nothing`, a key that never exists. ARGV[1] is a JSON object of arguments, and bulky
-- values follow it. Times are milliseconds on Redis's clock, so no other machine's clock matters.

local VERSION = 1 -- Of records and tasks. Each has its own, as `v`.
local CHECKS, BULK = 'sudokuq', 'sudokuq.bulk'
local QUEUES = {CHECKS, BULK}
local DEFAULT_TENANT = 'default'
local SET_ASIDE_KEPT, EXCERPT_BYTES = 100, 2000

local call = redis.call
local args = cjson.decode(ARGV[1])
local clock = call('TIME')
local now = tonumber(clock[1]) * 1000 + math.floor(tonumber(clock[2]) / 1000)

local PREFIX = string.match(KEYS[1], '^(.*)nothing$')
local TOTALS = PREFIX .. 'totals'

-- Lua would write a large number with an exponent.
local function digits(number)
  return string.format('%d', number)
end

local function key(kind, name)
  return name and PREFIX .. kind .. ':' .. name or PREFIX .. kind
end

local function tenant_of(name)
  return string.match(name, '^(.*)/') or DEFAULT_TENANT
end

-- Changes to the totals are summed here and written once, when the script ends.
local changes = {}

local function count(counter, amount)
  changes[counter] = (changes[counter] or 0) + amount
end

local function total(counter)
  return tonumber(call('HGET', TOTALS, counter) or 0) + (changes[counter] or 0)
end

local function of_tenant(tenant, counter)
  return 'tenant:' .. tenant .. ':' .. counter
end

-- Counts for the deployment and for the tenant.
local function count_for(tenant, counter, amount)
  count(counter, amount)
  count(of_tenant(tenant, counter), amount)
end

local function save_totals()
  for counter, amount in pairs(changes) do
    if amount ~= 0 then call('HINCRBY', TOTALS, counter, digits(amount)) end
  end
end

-- A full Redis refuses a script only at its first write, and never refuses DEL. Scripts that
-- move accepted work along start with this, so that the queue can always drain.
local function write_even_when_full()
  call('DEL', KEYS[1])
end

local failures = {} -- Redis has no log of ours, so whoever runs the script logs these.

local function log_failure(message, tenant, names)
  table.insert(failures, {message, tenant, names})
end

local function set_aside(reason, text)
  local entry = now .. '\n' .. reason .. '\n' .. string.sub(text, 1, EXCERPT_BYTES)
  call('LPUSH', key('set-aside'), entry)
  call('LTRIM', key('set-aside'), 0, SET_ASIDE_KEPT - 1)
  count('set_aside', 1)
end

-- Takes Redis's answer to a read. Returns the object if it is of our version and `is_sound`.
-- Otherwise returns nil and why: 'missing', 'corrupt', or 'newer', which is left for its release.
local function decode(text, is_sound)
  if not text then return nil, 'missing' end
  local is_json, value = pcall(cjson.decode, text)
  if not is_json or type(value) ~= 'table' or type(value.v) ~= 'number' then return nil, 'corrupt' end
  if value.v == VERSION and is_sound(value) then return value end
  return nil, value.v > VERSION and 'newer' or 'corrupt'
end

local function are_numbers(object, fields)
  for _, field in ipairs(fields) do
    if type(object[field]) ~= 'number' then return false end
  end
  return true
end

-- Like GET, but a key of another type reads as text that cannot be decoded.
local function get(name)
  local text = redis.pcall('GET', name)
  return type(text) == 'table' and 'a key of another type' or text
end

-- The key layout, and what every script starts with.
--
-- A *parcel* is the work that one Celery message names: some jobs, some boards of a batch, or
-- a reply to a Celery caller. Leases and recovery are kept for each parcel, not for each job.
--
--   sudokuq, sudokuq.bulk    list    the Celery queues: pushed on the left, taken from the right
--   sudokuq:job:ID           string  the job's record, as JSON; expires once the job has ended
--   sudokuq:chunks:ID        hash    an open batch's boards: first index -> JSON list
--   sudokuq:parcels:ID       set     an open batch's parcels
--   sudokuq:rows:ID          zset    a batch's packed rows, scored by the index after their last
--   sudokuq:callers:ID       list    messages of Celery callers who are owed a reply
--   sudokuq:parcel:P         string  a parcel, as JSON
--   sudokuq:parcel-jobs:P    list    the IDs of its jobs
--   sudokuq:waiting:QUEUE    zset    parcels thought to be in the queue, scored by their place
--   sudokuq:due              zset    all other parcels, scored by when the sweeper must act
--   sudokuq:totals           hash    counters for the whole deployment
--   sudokuq:workers          hash    name -> last heartbeat, as JSON
--   sudokuq:set-aside        list    the latest messages and records that could not be read
--   sudokuq:news:ID          channel told when the job ends, or a batch gains rows
--
-- ARGV[1] is a JSON object of arguments, and bulky values follow it. Times are milliseconds on
-- Redis's clock, so no other machine's clock matters.

local FORMAT = 1
local QUEUE, BULK_QUEUE = 'sudokuq', 'sudokuq.bulk'
local DUE, TOTALS = 'sudokuq:due', 'sudokuq:totals'
local WORKERS, SET_ASIDE = 'sudokuq:workers', 'sudokuq:set-aside'
local SET_ASIDE_KEPT, EXCERPT_BYTES = 100, 2000

local call = redis.call
local args = cjson.decode(ARGV[1])
local clock = call('TIME')
local now = tonumber(clock[1]) * 1000 + math.floor(tonumber(clock[2]) / 1000)

local function key(kind, name)
  return 'sudokuq:' .. kind .. ':' .. name
end

-- Changes to the totals are summed here and written once, when the script ends.
local changes = {}

local function count(name, amount)
  changes[name] = (changes[name] or 0) + amount
end

local function total(name)
  return tonumber(call('HGET', TOTALS, name) or 0) + (changes[name] or 0)
end

local function save_totals()
  for name, amount in pairs(changes) do
    if amount ~= 0 then call('HINCRBY', TOTALS, name, string.format('%d', amount)) end
  end
end

-- A full Redis refuses a script only at its first write, and never refuses DEL. Scripts that
-- move accepted work along start with this, so that the queue can always drain.
local function write_even_when_full()
  call('DEL', 'sudokuq:nothing')
end

local function set_aside(reason, text)
  local entry = now .. '\n' .. reason .. '\n' .. string.sub(text, 1, EXCERPT_BYTES)
  call('LPUSH', SET_ASIDE, entry)
  call('LTRIM', SET_ASIDE, 0, SET_ASIDE_KEPT - 1)
  count('set_aside', 1)
end

-- Returns the stored object and its text, if it is in our format and `is_sound`. Otherwise nil,
-- what the key holds (nil for nothing), and whether a newer release wrote it. What is newer is
-- not corrupt: it is left for that release.
local function load_json(name, is_sound)
  local text = redis.pcall('GET', name)
  if not text then return nil, nil end
  if type(text) ~= 'string' then return nil, 'a key of another type' end
  local decoded, value = pcall(cjson.decode, text)
  if not decoded or type(value) ~= 'table' or type(value.v) ~= 'number' then return nil, text end
  if value.v == FORMAT and is_sound(value) then return value, text end
  return nil, text, value.v > FORMAT
end

local function are_numbers(object, names)
  for _, name in ipairs(names) do
    if type(object[name]) ~= 'number' then return false end
  end
  return true
end

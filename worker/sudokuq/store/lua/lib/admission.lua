-- Accepting jobs: the limits, the record and the message, all in one step.

local PARCEL_WEIGHT = 256  -- store/submissions.py weighs a plain job at 1.
local USABLE_MEMORY = 0.85 -- The rest is for Redis's own buffers and for other users of it.

-- Returns the bytes that may be used in all, and how many of those are neither used nor promised.
local function memory()
  local info = redis.pcall('INFO', 'memory')
  local most = type(info) == 'string' and tonumber(string.match(info, '\nmaxmemory:(%d+)')) or 0
  if most == 0 then return math.huge, math.huge end
  local usable = most * USABLE_MEMORY
  return usable, usable - tonumber(string.match(info, 'used_memory:(%d+)')) - total('room')
end

local usable_memory, memory_left = memory()
local boards_left = {}
local filling = {} -- For each queue, the parcel that new jobs go into, and their IDs.

-- Takes the entry's share of both limits, or returns the name of the one in the way.
local function reserve(entry)
  local queue = entry.queue
  boards_left[queue] = boards_left[queue] or args.limit - total('boards:' .. queue)
  if entry.boards > args.limit or entry.room + entry.bytes > usable_memory then return 'size' end
  if entry.boards > boards_left[queue] then return 'limit' end
  if entry.room + entry.bytes > memory_left then return 'memory' end
  boards_left[queue] = boards_left[queue] - entry.boards
  memory_left = memory_left - entry.room - entry.bytes
end

-- A job may join the last parcel while that is still in the queue. So jobs share a message
-- whenever workers are busy, whoever submitted them, and wait for nothing when workers are idle.
local function last_parcel(queue)
  local id = call('ZRANGE', key('waiting', queue), -1, -1)[1]
  local parcel = id and call('LLEN', queue) > 0 and load_parcel(id)
  if parcel and parcel.weight and parcel.place > 0 then return parcel end
end

local function close_parcel(open, where)
  if #open.ids == 0 then return end
  call('RPUSH', key('parcel-jobs', open.parcel.id), unpack(open.ids))
  if open.parcel.place then save_parcel(open.parcel) else send(open.parcel, where) end
end

local function close_parcels(where)
  for _, open in pairs(filling) do close_parcel(open, where) end
  filling = {}
end

local function add_job(entry, record, where)
  local queue = entry.queue
  local open = filling[queue] or {parcel = where == 'tail' and last_parcel(queue), ids = {}}
  if not open.parcel or open.parcel.weight + entry.weight > PARCEL_WEIGHT then
    close_parcel(open, where)
    open = {parcel = new_parcel('jobs', queue, now), ids = {}}
    open.parcel.weight = 0
  end
  filling[queue] = open
  open.ids[#open.ids + 1] = entry.id
  open.parcel.weight = open.parcel.weight + entry.weight
  add_load(open.parcel, 1, entry.room)
  record.parcel = open.parcel.id
end

local next_value = 2 -- Chunks follow the arguments in ARGV, in the order of their entries.

local function add_batch(entry, record, first_value)
  record.total, record.done, record.check = entry.boards, 0, entry.check
  record.counts = {valid = 0}
  local start = 0
  for i, chunk in ipairs(entry.chunks) do
    local parcel = chunk_parcel(entry.id, now, start, start, start + chunk.boards)
    call('HSET', key('chunks', entry.id), start, ARGV[first_value + i - 1])
    add_load(parcel, chunk.boards, chunk.room)
    send(parcel, 'tail')
    start = parcel.stop
  end
end

-- Returns 'new', 'conflict', 'size', 'limit', 'memory', or the record that the same job already has.
-- Call close_parcels afterwards.
local function admit(entry, where)
  local first_value = next_value
  if entry.chunks then next_value = next_value + #entry.chunks end

  local known, text = load_record(entry.id)
  if text then return known and known.digest == entry.digest and text or 'conflict' end
  local refusal = reserve(entry)
  if refusal then return refusal end

  local record = new_record(entry.digest, entry.ref)
  record.job = entry.job
  if entry.chunks then add_batch(entry, record, first_value) else add_job(entry, record, where) end
  save_record(entry.id, record)
  count('submitted', 1)
  return 'new'
end

-- Parcels, and the Celery messages that name them.
--
-- Each message has a *place*. Places at the tail count up from 1 and those at the head count
-- down from -1, so a queue is always sorted by place. A parcel obeys only the message with its
-- current place: any earlier message, and any worker still holding one, is ignored.

-- Parcels that the calling worker is to run itself, with no message: id, place, id, place, ...
local in_hand = {}

local function new_parcel(kind, queue, submitted)
  return {
    v = FORMAT, id = now .. '-' .. call('HINCRBY', TOTALS, 'parcels', 1),
    kind = kind, queue = queue, submitted = submitted,
    boards = 0, room = 0, failures = 0, repeats = 0,
  }
end

local function is_sound_parcel(parcel)
  local chunk_is_sound = type(parcel.batch) == 'string' and are_numbers(parcel, {'chunk', 'start', 'stop'})
  return type(parcel.id) == 'string' and type(parcel.queue) == 'string'
    and are_numbers(parcel, {'submitted', 'boards', 'room', 'failures', 'repeats'})
    and (parcel.kind == 'jobs' or parcel.kind == 'reply' or chunk_is_sound)
end

local function load_parcel(id)
  return load_json(key('parcel', id), is_sound_parcel)
end

local function save_parcel(parcel)
  call('SET', key('parcel', parcel.id), cjson.encode(parcel))
end

-- Returns the parcel only if `place` is still its current one.
local function held_parcel(id, place)
  local parcel = load_parcel(id)
  if parcel and parcel.place == place then return parcel end
end

-- Admission counts the boards in each queue, and the room promised to their results.
local function add_load(parcel, boards, room)
  parcel.boards, parcel.room = parcel.boards + boards, parcel.room + room
  count('boards:' .. parcel.queue, boards)
  count('room', room)
end

local function room_for(parcel, boards)
  return math.floor(parcel.room * boards / parcel.boards)
end

-- Celery's protocol 2 in kombu's Redis envelope. `place` is first, for the sweeper to find.
local function message(parcel)
  local task_id = parcel.id .. '@' .. parcel.place
  return '{"place":' .. parcel.place
    .. ',"body":"[[\\"' .. parcel.id .. '\\",' .. parcel.place .. '],{},{}]"'
    .. ',"content-type":"application/json","content-encoding":"utf-8"'
    .. ',"headers":{"lang":"py","task":"sudokuq.run","id":"' .. task_id .. '"}'
    .. ',"properties":{"delivery_tag":"' .. task_id .. '"'
    .. ',"delivery_info":{"exchange":"","routing_key":"' .. parcel.queue .. '"}}}'
end

local function place_of(text)
  return tonumber(string.match(text, '^{"place":(%-?%d+),'))
end

local function make_due(parcel, delay)
  call('ZREM', key('waiting', parcel.queue), parcel.id)
  call('ZADD', DUE, now + delay, parcel.id)
end

-- `where` is 'tail', 'head', or 'hand'.
local function send(parcel, where)
  local at_tail = where == 'tail'
  local counter = (at_tail and 'tail:' or 'head:') .. parcel.queue
  parcel.place = call('HINCRBY', TOTALS, counter, at_tail and 1 or -1)
  save_parcel(parcel)
  if where == 'hand' then
    make_due(parcel, args.grace)
    table.insert(in_hand, parcel.id)
    table.insert(in_hand, parcel.place)
  else
    call('ZADD', key('waiting', parcel.queue), parcel.place, parcel.id)
    call(at_tail and 'LPUSH' or 'RPUSH', parcel.queue, message(parcel))
  end
end

local function drop_parcel(parcel)
  count('boards:' .. parcel.queue, -parcel.boards)
  count('room', -parcel.room)
  call('DEL', key('parcel', parcel.id), key('parcel-jobs', parcel.id))
  call('ZREM', key('waiting', parcel.queue), parcel.id)
  call('ZREM', DUE, parcel.id)
  if parcel.kind == 'chunk' then call('SREM', key('parcels', parcel.batch), parcel.id) end
end

local function chunk_parcel(batch, submitted, chunk, start, stop)
  local parcel = new_parcel('chunk', BULK_QUEUE, submitted)
  parcel.id = parcel.id .. '/' .. batch -- So that its batch is known even if it is unreadable.
  parcel.batch, parcel.chunk, parcel.start, parcel.stop = batch, chunk, start, stop
  call('SADD', key('parcels', batch), parcel.id)
  return parcel
end

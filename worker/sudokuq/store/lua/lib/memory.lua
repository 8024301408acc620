-- How Redis's `maxmemory` is shared out. Each kind of write may take Redis up to its own share, so
-- the bytes between one share and the next are reserved for what comes after it.

local ADMITTED = {[BULK] = 0.75, [CHECKS] = 0.91}
local ANY_ROWS, FAVOURED_ROWS, SINGLE_RESULTS = 0.78, 0.88, 0.95

local most_memory, used_memory, is_collected
local taken_memory = 0

local function argument_bytes()
  local bytes = 0
  for i = 1, #ARGV do bytes = bytes + #ARGV[i] end
  return bytes
end

local function measure_memory()
  local info = redis.pcall('INFO', 'memory')
  local function figure(field)
    local at = type(info) == 'string' and string.find(info, '\n' .. field .. ':', 1, true)
    return at and tonumber(string.match(info, '%d+', at)) or 0
  end
  local most = figure('maxmemory')
  if most == 0 then return math.huge, 0 end
  local used = figure('used_memory') - figure('mem_not_counted_for_evict')
  return most, used - argument_bytes() -- These are freed when the script ends.
end

local function memory_left(share)
  if not most_memory then most_memory, used_memory = measure_memory() end
  return most_memory * share - used_memory - taken_memory
end

-- Some servers count Lua's garbage as used, and it holds the arguments of earlier scripts.
local function collect_garbage()
  if is_collected then return end
  collectgarbage()
  most_memory, is_collected = nil, true
end

-- Takes `bytes`, if that keeps Redis within `share`.
local function take_memory(bytes, share)
  if bytes > memory_left(share) then collect_garbage() end
  if bytes > memory_left(share) then return false end
  taken_memory = taken_memory + bytes
  return true
end

-- Results expire, and so make room again, but a batch's rows do so only once it has ended. If all
-- batches could use the last of the memory they might all stall half done, so one is favoured.
local function become_favoured(task)
  local line = call('HGET', key('favoured'), 'line')
  if line and call('EXISTS', key('tasks', line)) == 1 then return line == task.line end
  call('HSET', key('favoured'), 'line', task.line, 'grew', now)
  return true
end

-- Whether a task's results may be stored, if they are `growth` bytes larger than its input.
local function take_room_for_results(task, growth)
  if growth <= 0 then return true end
  if not task.batch then return take_memory(growth, SINGLE_RESULTS) end
  return take_memory(growth, ANY_ROWS) or become_favoured(task) and take_memory(growth, FAVOURED_ROWS)
end

-- What must be free before it is worth finding this script's results again. On their way in they
-- are also in the connection's buffer and in Lua.
local function room_to_try_again(growth)
  return growth + 2 * argument_bytes()
end

local function note_growth(task)
  if call('HGET', key('favoured'), 'line') == task.line then call('HSET', key('favoured'), 'grew', now) end
end

-- All that could expire has had time to, and still there is no room for the favoured batch.
local function is_hopeless(task)
  local favoured = call('HMGET', key('favoured'), 'line', 'grew')
  return favoured[1] == task.line and now - favoured[2] > args.ttl + args.memory_patience
end

-- Such results might not fit even when all others have expired.
local function outgrows_reserve(task, growth)
  local reserve = task.batch and FAVOURED_ROWS - ANY_ROWS or SINGLE_RESULTS - ADMITTED[CHECKS]
  return growth > most_memory * reserve / 2
end

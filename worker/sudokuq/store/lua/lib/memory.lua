-- How Redis's `maxmemory` is shared out. Each kind of write may take Redis up to its own share, so
-- the bytes between one share and the next are reserved for what comes after it.

local ADMITTED = {[BULK] = 0.75, [CHECKS] = 0.91}
local ANY_ROWS, FAVOURED_ROWS, SINGLE_RESULTS = 0.78, 0.88, 0.95

local most_memory, used_memory

local function measure_memory()
  local info = redis.pcall('INFO', 'memory')
  local function figure(field)
    local at = type(info) == 'string' and string.find(info, '\n' .. field .. ':', 1, true)
    return at and tonumber(string.match(info, '%d+', at)) or 0
  end
  local most = figure('maxmemory')
  if most == 0 then return math.huge, 0 end
  local used = figure('used_memory') - figure('mem_not_counted_for_evict')
  for i = 1, #ARGV do used = used - #ARGV[i] end -- These are freed when the script ends.
  return most, used
end

local function memory_left(share)
  if not most_memory then most_memory, used_memory = measure_memory() end
  return most_memory * share - used_memory
end

-- Takes `bytes`, if that keeps Redis within `share`.
local function take_memory(bytes, share)
  if bytes > memory_left(share) then return false end
  used_memory = used_memory + bytes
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

-- The records of a task's single jobs, handled as text. Decoding and encoding each would cost
-- Redis more than all its other work, so an open one starts with a *head* that is the same for all
-- jobs of its task. The rest of it never changes.
--
--   {"task":"ID","state":"queued","attempts":0,   ...}
--
-- No ended record starts so. Whatever else changes a record does it through cjson, which escapes
-- the slash in the task's ID, and such a record is decoded to find out what it is.

local function head(task, state)
  return '{"task":"' .. task.id .. '","state":"' .. state .. '","attempts":' .. task.attempts .. ','
end

local function with_head(new_head, text)
  return new_head .. (string.match(text, '"attempts":%d+,(.*)') or '')
end

local function read_records(names)
  local keys = {}
  for i = 1, #names do keys[i] = RECORDS .. names[i] end
  return #keys > 0 and call('MGET', unpack(keys)) or {}
end

-- Returns the task's open jobs, as `names` and their records' `texts`.
--
-- `newer` lists those whose records are of a newer release. A record that names no task is from a
-- producer of the first release: it belongs to the task that lists it, and until it has been saved
-- as such it is in the set `joining`.
local function open_jobs(task)
  local listed = call('LRANGE', key('task-jobs', task.id), 0, -1)
  local stored, mark = read_records(listed), '{"task":"' .. task.id .. '","state":"'
  local names, texts, newer, joining = {}, {}, {}, {}
  for i = 1, #listed do
    local name, text = listed[i], stored[i]
    if not (text and string.find(text, mark, 1, true) == 1) then
      local record, why = open_record(name)
      text = nil
      if why == 'newer' then table.insert(newer, name) end
      if record and not record.total and (record.task or task.id) == task.id then
        joining[name] = not record.task or nil
        record.task, record.parcel, record.state, record.attempts = nil, nil, nil, nil
        text = head(task, 'queued') .. string.sub(cjson.encode(record), 2)
      end
    end
    if text then names[#names + 1], texts[#texts + 1] = name, text end
  end
  return {names = names, texts = texts, newer = newer, joining = joining}
end

-- Writes the records of the jobs from `first` to `last` as those of `task`.
local function save_jobs(task, jobs, first, last, state)
  local new_head, words = head(task, state), {}
  for i = first, last do
    table.insert(words, RECORDS .. jobs.names[i])
    table.insert(words, with_head(new_head, jobs.texts[i]))
  end
  call('MSET', unpack(words))
end

local function assign_jobs(task, names, first, last)
  call('RPUSH', key('task-jobs', task.id), unpack(names, first, last))
  count_boards(task, last - first + 1)
end

-- `endings` are by name: the ended record less what Redis adds, from `"state":...,"submitted":...`
-- on. Ends those of `jobs` that have one, and returns the others.
local function end_jobs(task, jobs, endings)
  local start = string.format('{"attempts":%d,"finished":%d,"expires":%s,', task.attempts, now, expires)
  local rest, alike = {names = {}, texts = {}, newer = jobs.newer}, {}
  for i, name in ipairs(jobs.names) do
    local ending, text = not jobs.joining[name] and endings[name], jobs.texts[i]
    if ending then
      local has_callers, notify = string.find(text, 'callers":', 1, true), string.find(text, NOTIFY, 1, true)
      store_ending(name, start .. ending, has_callers, notify)
      local state_and_time = string.match(ending, '^[^,]*,[^,]*')
      alike[state_and_time] = alike[state_and_time] or {}
      table.insert(alike[state_and_time], name)
    else
      table.insert(rest.names, name)
      table.insert(rest.texts, text)
    end
  end
  for state_and_time, names in pairs(alike) do
    local state, submitted = string.match(state_and_time, ':"(%l+)".*:(%d+)')
    count_endings(task.tenant, state, tonumber(submitted), #names)
    if state == 'done' then
      count_for(task.tenant, 'judged', #names)
    else
      for _, name in ipairs(names) do list_as_failed(name, tonumber(submitted)) end
    end
  end
  return rest
end

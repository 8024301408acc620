-- The records of a task's single jobs, which are handled as text.
--
-- Decoding and encoding each record would cost Redis more than all its other work. So an open
-- record starts with a header that is the same for all jobs of its task, and the rest is fixed:
--
--   {"task":"ID","state":"queued","attempts":0,   ...}
--
-- No ended record starts like that. Nor does one that has been through cjson, which escapes the
-- slash in the task's ID. A record without the header is decoded to find out what it is.

local keys = require('keys')
local records = require('records')
local tasks = require('tasks')

local task_jobs = {}

-- Decodes the record of a job that the task lists. Returns it with the header put back, if the job
-- is still the task's. Otherwise returns nil and, if the record is not open, the problem.
local function restore_header(task, name)
  local record, problem = require('open_records').load(name)
  if not record or record.total then return nil, problem end -- A batch has a `total`.
  -- A stored record may name no task. It then belongs to the first task to list it and be claimed.
  local is_unassigned = not record.task and not task.claimed
  if record.task ~= task.id and not is_unassigned then return nil end
  record.task, record.state, record.attempts = nil, nil, nil
  local text = records.header(task, 'queued') .. string.sub(cjson.encode(record), 2)
  if is_unassigned then redis.call('SET', keys.record .. name, text) end
  return text
end

-- Returns the task's open jobs, as a table with their `names` and the `texts` of their records.
-- Its third list, `newer`, names the jobs left out because a newer release wrote their records.
-- `listed` counts all the jobs that the task lists, open or not.
function task_jobs.load(task)
  local listed = redis.call('LRANGE', keys.task_jobs .. task.id, 0, -1)
  local stored_texts = records.read_texts(listed)
  local header_start = '{"task":"' .. task.id .. '","state":"'
  local names, texts, newer = {}, {}, {}
  for i = 1, #listed do
    local name, text, problem = listed[i], stored_texts[i], nil
    if not (text and string.find(text, header_start, 1, true) == 1) then
      text, problem = restore_header(task, name)
    end
    if text then names[#names + 1], texts[#texts + 1] = name, text end
    if problem == 'newer_release' then table.insert(newer, name) end
  end
  return {names = names, texts = texts, newer = newer, listed = #listed}
end

-- Saves the records of `jobs`, from index `first` to `last`, with the header of `task` and `state`.
function task_jobs.save(task, jobs, first, last, state)
  local header, keys_and_texts = records.header(task, state), {}
  for i = first, last do
    local after_header = string.match(jobs.texts[i], '"attempts":%d+,(.*)') or ''
    table.insert(keys_and_texts, keys.record .. jobs.names[i])
    table.insert(keys_and_texts, header .. after_header)
  end
  redis.call('MSET', unpack(keys_and_texts))
end

-- Deletes a task none of whose jobs is open any more, with its list of those `listed` jobs.
function task_jobs.delete_with_task(task, listed)
  tasks.count_boards(task, -listed)
  redis.call('DEL', keys.task_jobs .. task.id)
  tasks.delete(task)
end

return task_jobs

-- What becomes of a parcel that was claimed and not finished.

local PIECES = 16 -- Corners one bad board among thousands in a few rounds.
local FIRST_REST, MOST_DOUBLINGS = 250, 7

-- Replaces a parcel with up to `pieces` new ones, not yet sent, that hold what is left of it.
local function divide(parcel, pieces, ended_jobs)
  local jobs = parcel.kind == 'jobs' and open_jobs(parcel, ended_jobs or {})
  local left = jobs and #jobs or parcel.stop - parcel.start
  local parts = {}
  pieces = math.min(pieces, left)
  for piece = 1, pieces do
    local from, to = math.floor(left * (piece - 1) / pieces), math.floor(left * piece / pieces)
    local part
    if jobs then
      part = new_parcel('jobs', parcel.queue, parcel.submitted)
      for i = from + 1, to do
        local id, record = unpack(jobs[i])
        record.state, record.parcel = 'queued', part.id
        save_record(id, record)
        call('RPUSH', key('parcel-jobs', part.id), id)
      end
    else
      local start = parcel.start
      part = chunk_parcel(parcel.batch, parcel.submitted, parcel.chunk, start + from, start + to)
    end
    add_load(part, to - from, room_for(parcel, to - from))
    -- Last piece first: they are pushed at the head, which puts them back in order.
    table.insert(parts, 1, part)
  end
  drop_parcel(parcel)
  return parts
end

-- Tries a parcel again. `reason` is nil when Redis was at fault, which counts against nobody.
-- Otherwise a shared parcel is split, and only work that failed alone uses up an attempt.
local function retry(parcel, reason, rested)
  count('redeliveries', 1)
  if reason and parcel.boards > 1 then
    for _, part in ipairs(divide(parcel, PIECES)) do send(part, 'head') end
    return
  end

  local again = parcel
  if parcel.kind ~= 'reply' then again = divide(parcel, 1)[1] end
  if not again then return end
  again.failures = parcel.failures + (reason and 1 or 0)
  again.reason = reason or parcel.reason
  again.repeats = parcel.repeats + 1
  again.place, again.claimed = nil, nil
  if rested then
    call('ZREM', DUE, again.id)
    send(again, 'head')
  else
    save_parcel(again)
    make_due(again, FIRST_REST * 2 ^ math.min(again.repeats - 1, MOST_DOUBLINGS))
  end
end

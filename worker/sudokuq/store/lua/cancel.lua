-- Cancel a job unless it has ended. Returns its record, or nil if there is none.

write_even_when_full()
local record, text, is_newer = load_record(args.id)
if is_newer then return text end
if not record then return text and end_corrupt_job(args.id, text) end
if not is_open(record) then return text end

local parcel = record.parcel and load_parcel(record.parcel)
if parcel and parcel.boards == 1 then
  drop_parcel(parcel)
elseif parcel then
  call('LREM', key('parcel-jobs', parcel.id), 1, args.id)
  add_load(parcel, -1, -room_for(parcel, 1))
  save_parcel(parcel)
end
return end_job(args.id, record, 'cancelled')

-- A worker reports that it will not finish a parcel, which saves waiting for the lease to end.

write_even_when_full()
local parcel = held_parcel(args.parcel, args.place)
if parcel and parcel.claimed then retry(parcel, args.reason, false) end

-- Take in reports, and end the reservation that they make needless.

write_even_when_full()
hear_reports()
end_reservation(args.reservation)

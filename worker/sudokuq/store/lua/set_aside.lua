-- Keep the start of something unreadable for an operator to look at.

write_even_when_full()
set_aside(args.reason, ARGV[2])

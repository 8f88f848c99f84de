#!/usr/bin/perl
# Watches what the container writes, since most engines have no quota and none covers volumes.
# It is a part of the relay's process, so a step can neither see it nor replace its tools.
#
# Counting files is slow. It is done only once the disk has lost more room than the
# container may still use, which may as well be another container's doing.
use strict;
use warnings;
use Config qw(%Config);

my $STARTED = time;
my $RESERVE = 512 << 20;
my %STATFS  = ( x86_64 => 137, aarch64 => 43, riscv64 => 43 );
my $STATFS  = $STATFS{ ( split /-/, $Config{archname} )[0] };
my ( $counted, $suspected, $counted_at, %free ) = ( 0, 0, $STARTED );

sub free_bytes {
    my ($folder) = @_;
    my $facts = "\0" x 256;
    return if !$STATFS || syscall( $STATFS, $folder, $facts ) != 0;
    my ( $block, $available ) = ( unpack 'q5', $facts )[ 1, 4 ];
    return $block * $available;
}

sub entries {
    my ($folder) = @_;
    opendir my $listing, $folder or return;
    return map {"$folder/$_"} grep { $_ ne q{.} && $_ ne q{..} } readdir $listing;
}

# Stops early once it is past $enough.
sub written_bytes {
    my ($enough) = @_;
    my ( $bytes, %seen ) = (0);
    my $add = sub {
        my ( $device, $inode, $changed, $blocks ) = @_[ 0, 1, 10, 12 ];
        $bytes += 512 * $blocks if $changed >= $STARTED && !$seen{"$device $inode"}++;
    };
    # A file that is deleted and still open has no name.
    for my $descriptor ( map { entries("$_/fd") } grep {m{/\d+$}} entries('/proc') ) {
        my @facts = stat $descriptor;
        $add->(@facts) if @facts && -f _ && !$facts[3];
    }
    my @waiting = ( ( grep { !m{^//(?:proc|sys|dev|tmp|workspace)$} } entries(q{/}) ), '/tmp', '/workspace' );
    while ( @waiting && $bytes <= $enough ) {
        my $path  = pop @waiting;
        my @facts = lstat $path or next;
        push @waiting, entries($path) if -d _;
        $add->(@facts);
    }
    return $bytes;
}

# Returns `limit` or `full` if the container has to end, and leaves its processes stopped then.
sub watch_disk {
    my ($most) = @_;
    my ( $lost, $allowed ) = ( 0, $most );
    for my $folder (qw(/ /tmp)) {
        my $now  = free_bytes($folder) // next;
        my $drop = ( $free{$folder} // $now ) - $now;
        $lost          = $drop        if $drop > $lost;
        $allowed       = $RESERVE / 8 if $now < $RESERVE && $most > $RESERVE / 8;
        $free{$folder} = $now;
    }
    $suspected += $lost;
    my $is_due = %free ? $suspected > $allowed && $suspected > $counted + $allowed / 16 : time > $counted_at + 30;
    return if !$is_due;
    kill 'STOP', -1;
    $suspected = $counted = written_bytes($allowed);
    return $counted > $most ? 'limit' : 'full' if $counted > $allowed;
    kill 'CONT', -1;
    $counted_at = time;
    return;
}

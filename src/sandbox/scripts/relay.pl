#!/usr/bin/perl
# The container's main process and its only way out: carries connections to a loopback
# port over standard input and output. Perl, because every Debian and Ubuntu image has it.
#
# A frame is a connection number and a length, 32 bits each, then that many bytes.
# Length 0 closes the connection. Connection 0 says that the relay listens, and later what
# disk.pl has found. The container ends when standard input does.
use strict;
use warnings;
use Fcntl qw(F_SETFL O_NONBLOCK);
use Socket qw(INADDR_LOOPBACK IPPROTO_TCP PF_INET SOCK_STREAM SOMAXCONN TCP_NODELAY pack_sockaddr_in);

my ( $port, $most_written, $certificate ) = @ARGV;
my $CHUNK       = 1 << 18;
my $MOST_UNSENT = 1 << 26;
my ( %socket, %unsent, %closing );
my ( $inbox, $connections, $overflow ) = ( q{}, 0 );

sub save {
    my ( $path, $text ) = @_;
    open my $file, '>', $path or die "$path: $!\n";
    print {$file} $text;
    return close $file;
}

sub emit {
    my ( $id, $bytes ) = @_;
    return print pack( 'NN', $id, length $bytes ), $bytes;
}

sub forget {
    my ($id) = @_;
    close delete $socket{$id};
    delete $unsent{$id};
    return delete $closing{$id} || emit( $id, q{} );
}

sub take_frames {
    while ( length $inbox >= 8 ) {
        my ( $id, $length ) = unpack 'NN', $inbox;
        last if length $inbox < 8 + $length;
        my $frame = substr $inbox, 0, 8 + $length, q{};
        next if !$socket{$id};
        $unsent{$id} .= substr $frame, 8;
        $closing{$id} = 1 if !$length;
    }
    return;
}

local $SIG{PIPE} = 'IGNORE';
local $| = 1;
binmode STDIN;
binmode STDOUT;
mkdir for qw(/run /run/breakme);
save( '/etc/hosts',            "127.0.0.1 localhost\n::1 localhost\n" ) if !-s '/etc/hosts';

# Nothing answers there, but some resolvers, such as libevent's, refuse to start without a name server.
save( '/etc/resolv.conf',      "nameserver 127.0.0.1\n" ) if !-s '/etc/resolv.conf';
save( '/run/breakme/ca.pem',   $certificate );
save( '/run/breakme/apt.conf', qq{Acquire::https::CAInfo "/run/breakme/ca.pem";\nAcquire::Check-Valid-Until "false";\n} );
save( '/run/breakme/started',  q{} );
socket my $listener, PF_INET, SOCK_STREAM, 0 or die "socket: $!\n";
bind $listener, pack_sockaddr_in( $port, INADDR_LOOPBACK ) or die "bind: $!\n";
listen $listener, SOMAXCONN or die "listen: $!\n";
emit( 0, q{} );

while (1) {
    if ( !$overflow ) {
        $overflow = watch_disk($most_written);
        emit( 0, $overflow ) if $overflow;
    }
    my ( $readable, $writable, $waiting ) = ( q{}, q{}, 0 );
    for my $id ( keys %socket ) {
        vec( $readable, fileno $socket{$id}, 1 ) = 1;
        vec( $writable, fileno $socket{$id}, 1 ) = 1 if length $unsent{$id} || $closing{$id};
        $waiting += length $unsent{$id};
    }
    vec( $readable, fileno $listener, 1 ) = 1;
    vec( $readable, fileno STDIN,     1 ) = 1 if $waiting < $MOST_UNSENT;
    next if select( $readable, $writable, undef, 0.1 ) < 0;

    for my $id ( keys %socket ) {
        if ( vec $writable, fileno $socket{$id}, 1 ) {
            substr $unsent{$id}, 0, syswrite( $socket{$id}, $unsent{$id} ) // 0, q{};
            if ( $closing{$id} && !length $unsent{$id} ) {
                forget($id);
                next;
            }
        }
        next if !vec $readable, fileno $socket{$id}, 1;
        my $bytes;
        sysread( $socket{$id}, $bytes, $CHUNK ) ? emit( $id, $bytes ) : forget($id);
    }
    if ( vec $readable, fileno STDIN, 1 ) {
        sysread STDIN, $inbox, $CHUNK, length $inbox or last;
        take_frames();
    }
    if ( vec( $readable, fileno $listener, 1 ) && accept my $client, $listener ) {
        fcntl $client, F_SETFL, O_NONBLOCK;
        setsockopt $client, IPPROTO_TCP, TCP_NODELAY, 1;
        $socket{ ++$connections } = $client;
        $unsent{$connections} = q{};
    }
}

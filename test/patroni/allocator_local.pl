# An allocator and two shards, where only leaf waits for the standby.

use strict;
use warnings FATAL => 'all';

use lib 'test/patroni';

use Patroni::Scenario;

run_scenario(mode => 'local', shards => 2);

# An allocator and two shards, in strict synchronous mode.

use strict;
use warnings FATAL => 'all';

use lib 'test/patroni';

use Patroni::Scenario;

run_scenario(mode => 'strict', shards => 2);

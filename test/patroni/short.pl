# The harshest event alone: an allocator fails over to a standby that lags.

use strict;
use warnings FATAL => 'all';

use lib 'test/patroni';

use Patroni::Scenario;

run_scenario(mode => 'async', shards => 2, events => ['failover']);

# A cluster by itself, where only leaf waits for the standby.

use strict;
use warnings FATAL => 'all';

use lib 'test/patroni';

use Patroni::Scenario;

run_scenario(mode => 'local');

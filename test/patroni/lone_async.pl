# A cluster by itself, with an asynchronous standby and the default skip.

use strict;
use warnings FATAL => 'all';

use lib 'test/patroni';

use Patroni::Scenario;

run_scenario(mode => 'async');

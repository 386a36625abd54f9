# A client that draws from its "tags" about as often as they go idle.  It reports
# each give-back that it sees.

package Torture::Client::Idler;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use Torture::Random;

# A crash can lower max_id too, but not within a session.
sub _watch
{
	my ($self, $tag) = @_;
	my $max_id = $self->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = '$tag'");
	my $seen = \$self->{learned}{max_id}{$tag};

	$self->record(give_back => (db => $self->{db}, tag => $tag)) if $max_id < ($$seen // 0);
	$$seen = $max_id;
	return;
}

sub turn
{
	my ($self, $generator) = @_;
	my $tag = $generator // one_of(@{ $self->{tags} });

	$self->_watch($tag);
	if (!$generator && chance(0.2)) { $self->draw_block($tag) }
	else { $self->draw_segment_ids($tag) }
	$self->_watch($tag);

	pause_up_to($generator ? 0.01 : 0.15);
	return 'idle tags';
}

1;

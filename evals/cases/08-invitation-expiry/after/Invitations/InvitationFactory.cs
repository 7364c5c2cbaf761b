using System.Security.Cryptography;

namespace Onboarding.Invitations;

public sealed record Invitation(string Token, Guid TeamId, DateTimeOffset IssuedAt, DateTimeOffset ExpiresAt);

public sealed class InvitationFactory(TimeProvider clock)
{
    private static readonly TimeSpan Lifetime = TimeSpan.FromDays(7);

    public Invitation Create(Guid teamId)
    {
        var now = clock.GetUtcNow();
        var token = Convert.ToHexString(RandomNumberGenerator.GetBytes(32));
        return new Invitation(token, teamId, now, now + Lifetime);
    }
}

using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.DependencyInjection.Extensions;
using Onboarding.Invitations;

namespace Onboarding.Hosting;

public static class InvitationServices
{
    public static IServiceCollection AddInvitations(this IServiceCollection services)
    {
        services.TryAddSingleton<InvitationFactory>();
        return services;
    }
}

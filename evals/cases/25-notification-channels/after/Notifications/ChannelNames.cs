namespace Beacon.Notifications;

public enum Channel
{
    Email = 1,
    Sms = 2,
    Push = 3,
}

public static class ChannelNames
{
    public static string Label(this Channel channel) => channel switch
    {
        Channel.Email => "Email",
        Channel.Sms => "Text message",
        Channel.Push => "Push notification",
        _ => throw new ArgumentOutOfRangeException(nameof(channel), channel, null),
    };
}

using System;
using System.Runtime.InteropServices;

// Fails as a game does: in a native plugin that a script calls, or in a loop with no end.
static class Game
{
    [DllImport("plugin")] static extern int step_physics(IntPtr body);
    [DllImport("plugin")] static extern void mix_audio(IntPtr sample);

    static void FindPath()
    {
        for (long tries = 0; tries >= 0; tries++)
            if (tries.ToString() == "") return;
    }

    static void Main(string[] arguments)
    {
        string fault = arguments[arguments.Length - 1];
        if (fault == "physics") step_physics(IntPtr.Zero);
        if (fault == "audio") mix_audio(IntPtr.Zero);
        FindPath();
    }
}

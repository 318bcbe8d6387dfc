<!-- Plan and follow a path, and plan again only if the goal changes or the path is blocked, since a
     new path may begin in the other direction. If either fails, back up: a car cannot spin. -->
<root BTCPP_format="4" main_tree_to_execute="Navigate">
  <BehaviorTree ID="Navigate">
    <RecoveryNode number_of_retries="6">
      <Sequence>
        <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"/>
        <PipelineSequence>
          <RateController hz="1.0">
            <Fallback>
              <ReactiveSequence>
                <Inverter><GlobalUpdatedGoal/></Inverter>
                <IsPathValid path="{path}"/>
              </ReactiveSequence>
              <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"/>
            </Fallback>
          </RateController>
          <FollowPath path="{path}" controller_id="FollowPath"/>
        </PipelineSequence>
      </Sequence>
      <ForceSuccess>
        <BackUp backup_dist="0.5" backup_speed="0.25"/>
      </ForceSuccess>
    </RecoveryNode>
  </BehaviorTree>
</root>
